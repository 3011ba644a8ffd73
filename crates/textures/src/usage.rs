//! What is read of an image.

/// What an image's alpha channel means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Alpha {
    /// Nothing reads it, so it is dropped.
    #[default]
    Unread,
    /// It blends or cuts out the colour, so a texel with an alpha of zero is not drawn. A tile of 8 × 8
    /// texels is hidden if it and the eight tiles around it are wholly transparent.
    Coverage,
    /// It is read, and hides nothing.
    Data,
}

/// Everything that is read of an image. The default reads nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Usage {
    /// Red, green and blue are an sRGB colour.
    pub colour: bool,
    /// Red, green and blue are a direction.
    pub normal: bool,
    /// Which of red, green and blue are read as linear numbers.
    pub data: [bool; 3],
    /// What alpha means.
    pub alpha: Alpha,
    /// What is read must stay exact and at its size, as in a palette or a map of feature IDs.
    pub lossless: bool,
}

impl Usage {
    const NOTHING: Self = Self {
        colour: false,
        normal: false,
        data: [false; 3],
        alpha: Alpha::Unread,
        lossless: false,
    };
    /// An opaque colour.
    pub const COLOUR: Self = Self { colour: true, ..Self::NOTHING };
    /// A normal map.
    pub const NORMAL: Self = Self { normal: true, ..Self::NOTHING };
    /// An image whose readers are unknown, so that all of it must stay exact.
    pub const UNKNOWN: Self =
        Self { data: [true; 3], alpha: Alpha::Data, lossless: true, ..Self::NOTHING };

    /// Linear numbers in some of red, green and blue.
    pub const fn data(channels: [bool; 3]) -> Self {
        Self { data: channels, ..Self::NOTHING }
    }

    /// The usage of an image that is read in both ways.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        // Alpha hides a texel only if it does so for everyone who reads red, green or blue.
        let hides = |usage: Self| usage.alpha == Alpha::Coverage || usage.channels() == [false; 3];
        let either_is = |alpha| self.alpha == alpha || other.alpha == alpha;
        let alpha = if self.alpha == Alpha::Unread && other.alpha == Alpha::Unread {
            Alpha::Unread
        } else if either_is(Alpha::Coverage) && hides(self) && hides(other) {
            Alpha::Coverage
        } else {
            Alpha::Data
        };
        Self {
            colour: self.colour || other.colour,
            normal: self.normal || other.normal,
            data: std::array::from_fn(|channel| self.data[channel] || other.data[channel]),
            alpha,
            lossless: self.lossless || other.lossless,
        }
    }

    /// Which of red, green and blue are read, in any role.
    pub(crate) fn channels(self) -> [bool; 3] {
        self.data.map(|is_data| is_data || self.colour || self.normal)
    }

    /// Whether red, green or blue is read without decoding sRGB.
    pub(crate) fn has_linear_role(self) -> bool {
        self.normal || self.data.contains(&true)
    }
}
