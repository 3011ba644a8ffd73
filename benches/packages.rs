//! Times the installed npm and pip packages under `web`, each against its own yardstick.
//!
//! ```sh
//! python3 -m venv /tmp/installed && /tmp/installed/bin/pip install ./crates/python
//! npm install --prefix /tmp/installed gltfpack ./js/dist/meshtwin-*.tgz
//! cargo bench -- --packages /tmp/installed --only plant-50000.glb
//! ```

use std::path::Path;

use anyhow::{Result, ensure};

use crate::measure::{MESHTWIN, Run};

pub const HEADER: &str =
    "Scene | Input | npm | gltfpack's npm build | Ratio | Wheel | Native | Ratio";
const ROUNDS: usize = 3;

/// `installed` is a Python environment with the wheel, and an npm project with the tarball and
/// gltfpack. Each time includes starting Node.js or Python.
pub fn row(model: &Path, installed: &Path, folder: &Path) -> Result<Vec<String>> {
    let name = model.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    eprintln!("measuring {name}");
    let [npm, gltfpack, wheel] =
        ["node_modules/.bin/meshtwin", "node_modules/.bin/gltfpack", "bin/meshtwin"]
            .map(|program| installed.join(program).to_string_lossy().into_owned());
    let output = folder.join("output.glb");

    let (mut ours, mut peer) = ([f64::INFINITY; 3], None);
    let mut expected = None;
    for _ in 0..ROUNDS {
        for (least, program) in ours.iter_mut().zip([MESHTWIN, &wheel, &npm]) {
            let command = [program, "optimize", "--quiet", "--threads=2", "--preset=web"];
            // A model may be too large for WebAssembly.
            let run = match Run::of(&command, model, &output) {
                Err(_) if program == npm => continue,
                run => run?,
            };
            *least = least.min(run.seconds);
            let written = Some(std::fs::read(&output)?);
            ensure!(
                expected.is_none() || expected == written,
                "{name}: {program} wrote other bytes"
            );
            expected = written;
        }
        if let Ok(run) = Run::of(&[&gltfpack, "-cc", "-mi", "-i"], model, &output) {
            peer = Some(run.seconds.min(peer.unwrap_or(f64::INFINITY)));
        }
    }

    let [native, wheel, npm] = ours.map(|seconds| seconds.is_finite().then_some(seconds));
    let time = |seconds: Option<f64>| {
        seconds.map_or("fails".to_owned(), |seconds| format!("{seconds:.2} s"))
    };
    let ratio = |a: Option<f64>, b: Option<f64>| {
        a.zip(b).map_or(String::new(), |(a, b)| format!("{:.2}", a / b))
    };
    Ok(vec![
        name,
        crate::size(model.metadata()?.len()),
        time(npm),
        time(peer),
        ratio(npm, peer),
        time(wheel),
        time(native),
        ratio(wheel, native),
    ])
}
