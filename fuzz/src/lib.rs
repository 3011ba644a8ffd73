//! What the fuzz targets share.

pub mod mutate;

use meshtwin_document::{Category, Codec, Container, Document, Edit, Source};
use meshtwin_optimizer::{Input, Options, Preset, optimize_bytes, verify};

/// Handing tiny inputs to other threads would take most of the time, and blur the coverage.
pub fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// A number that depends on every byte, so that the input also chooses the settings.
fn checksum(bytes: &[u8]) -> usize {
    bytes.iter().map(|&byte| usize::from(byte)).sum()
}

/// The bytes are refused or read, and what is read can be written and read again.
pub fn check_reading(bytes: &[u8]) {
    let source = Source::from_bytes(bytes);
    let Ok(document) = Document::read(&source) else { return };
    let breakdown = document.breakdown();
    assert_eq!(
        Category::ALL.iter().map(|&category| breakdown.size(category)).sum::<u64>(),
        document.size()
    );

    let mut edit = Edit::new(&document);
    let is_chosen = |bit: usize| checksum(bytes) >> bit & 1 == 1;
    edit.set_codec([Codec::AsInput, Codec::Meshopt, Codec::Draco][(checksum(bytes) >> 2) % 3]);
    if is_chosen(0) {
        edit.deduplicate();
    }
    let container = if is_chosen(1) { Container::Embedded } else { Container::Glb };
    let Ok(output) = document.output(edit, &container) else { return };
    let mut written = Vec::new();
    output.write_to(&mut written).unwrap();
    Document::read(&Source::from_bytes(written)).map(drop).unwrap();
}

/// The bytes are refused or optimized, and the result draws the same.
pub fn check_optimizing(bytes: &[u8]) {
    let mut options = Options::default();
    options.preset = [Preset::Share, Preset::Instance, Preset::Web][checksum(bytes) % 3];
    options.verify_names = true;
    let Ok((output, report)) = optimize_bytes(bytes, &options) else { return };
    if report.changed {
        let comparison = verify(Input::Bytes(bytes), Input::Bytes(&output), &options).unwrap();
        assert!(comparison.is_same(), "{}: {:?}", options.preset, comparison.differences);
    }
}
