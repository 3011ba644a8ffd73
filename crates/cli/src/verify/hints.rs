//! Tells the user who forgot a flag that the file was made with. A hint is given only after
//! comparing again has shown it to be true.

use meshtwin_optimizer::{Change, Comparison, Droppable, Options, Preset, Textures, Viewer};

const WIDEST_TOLERANCE: f64 = 0.1;

/// A flag that lets more differ.
#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Tolerance,
    Web,
    WithoutCesium,
    DropUnused,
    DropBlendOrder,
    Textures,
}

impl Flag {
    fn text(self) -> &'static str {
        match self {
            Self::Tolerance => "a wider --tolerance",
            Self::Web => "--preset web",
            Self::WithoutCesium => "a --for without cesium",
            Self::Textures => "a lower --textures",
            Self::DropUnused => "--drop unused-attributes",
            Self::DropBlendOrder => "--drop blend-order",
        }
    }

    fn is_set(self, options: &Options) -> bool {
        match self {
            Self::Tolerance => options.tolerance >= WIDEST_TOLERANCE,
            Self::Web => options.preset == Preset::Web,
            Self::WithoutCesium => !options.viewers.contains(&Viewer::Cesium),
            Self::Textures => options.textures == Some(Textures::Low),
            Self::DropUnused => options.drop.contains(&Droppable::UnusedAttributes),
            Self::DropBlendOrder => options.drop.contains(&Droppable::BlendOrder),
        }
    }

    fn set(self, options: &mut Options) {
        match self {
            Self::Tolerance => options.tolerance = WIDEST_TOLERANCE,
            Self::Web => options.preset = Preset::Web,
            Self::WithoutCesium => options.viewers = vec![Viewer::Three],
            Self::Textures => options.textures = Some(Textures::Low),
            Self::DropUnused => options.drop.push(Droppable::UnusedAttributes),
            Self::DropBlendOrder => options.drop.push(Droppable::BlendOrder),
        }
    }
}

/// `is_same` compares the two files again under other options.
pub fn missing_flags(
    comparison: &Comparison,
    options: &Options,
    is_same: impl Fn(&Options) -> bool,
) -> Option<String> {
    // The widest tolerance would excuse one part that was moved by mistake.
    let have_moved =
        comparison.differences.iter().filter(|difference| difference.change == Change::Missing);
    let suits = |&flag: &Flag| {
        !flag.is_set(options) && (flag != Flag::Tolerance || have_moved.clone().count() > 1)
    };
    let all = [
        Flag::Textures,
        Flag::Tolerance,
        Flag::Web,
        Flag::WithoutCesium,
        Flag::DropUnused,
        Flag::DropBlendOrder,
    ];
    let mut flags: Vec<Flag> = all.into_iter().filter(suits).collect();
    let suffice = |flags: &[Flag]| {
        let mut wider = options.clone();
        flags.iter().for_each(|flag| flag.set(&mut wider));
        !flags.is_empty() && is_same(&wider)
    };
    if comparison.is_same() || !suffice(&flags) {
        return None;
    }
    for flag in flags.clone() {
        let others: Vec<Flag> = flags.iter().copied().filter(|&other| other != flag).collect();
        if suffice(&others) {
            flags = others;
        }
    }
    let needed = flags.into_iter().map(Flag::text).collect::<Vec<_>>().join(" and ");
    Some(format!(
        "note: they are the same with {needed}. Give the flags that the file was made with\n"
    ))
}
