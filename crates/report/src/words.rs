//! Numbers and lists as a reader expects them.

use bytesize::ByteSize;
use thousands::Separable;

use crate::Viewer;

/// A number of bytes, as in "34.0 kB".
pub fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

/// A number with commas between its thousands.
pub fn count(number: u64) -> String {
    number.separate_with_commas()
}

/// A number with its noun, as in "1 part" and "1,200 parts".
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Rounded down, so that only everything is 100%.
pub fn percent(part: u64, whole: u64) -> String {
    format!("{}%", count(part.saturating_mul(100) / whole.max(1)))
}

/// Whether two figures differ by less than one percent, which is not worth a remark.
pub fn is_level(before: u64, after: u64) -> bool {
    before.abs_diff(after).saturating_mul(100) < before.max(1)
}

/// The step from one figure to another, as in "−61.3%" and "+4.0%", or `None` if it is under 0.1%.
/// It is rounded towards zero, so that only nothing at all is 100% less.
pub fn change(before: u64, after: u64) -> Option<String> {
    let tenths = before.abs_diff(after).saturating_mul(1000) / before.max(1);
    let sign = if after < before { '−' } else { '+' };
    (tenths > 0).then(|| format!("{sign}{}.{}%", tenths / 10, tenths % 10))
}

/// As in "a, b and c".
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// The text with its first letter in upper case.
pub fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// As its makers spell it.
pub fn viewer_name(viewer: Viewer) -> &'static str {
    match viewer {
        Viewer::Three => "three.js",
        Viewer::Babylon => "Babylon.js",
        Viewer::Cesium => "CesiumJS",
        Viewer::ModelViewer => "model-viewer",
    }
}

/// Two significant digits, rounded up, since the number states a limit.
pub fn upper_limit(value: f64) -> String {
    const MOST_DECIMALS: f64 = 12.0;
    let decimals = (1.0 - libm::log10(value).floor()).clamp(0.0, MOST_DECIMALS);
    let power = libm::exp10(decimals);
    ((value * power).ceil() / power).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_never_overstates_a_gain() {
        let changes = [(100_000, 1), (1000, 995), (100, 104), (24, 109), (10_000, 9999), (0, 0)];
        let texts = changes.map(|(before, after)| change(before, after).unwrap_or_default());
        assert_eq!(texts, ["−99.9%", "−0.5%", "+4.0%", "+354.1%", "", ""]);
    }

    #[test]
    fn a_limit_is_rounded_up() {
        assert_eq!([0.0, 0.001_31, 123.4].map(upper_limit), ["0", "0.0014", "124"]);
    }
}
