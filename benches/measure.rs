//! Times the programs on one model.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use meshtwin_document::{Document, Source};
use serde_json::Value;

pub const MESHTWIN: &str = env!("CARGO_BIN_EXE_meshtwin");
const GLTFPACK: &[&str] =
    &["prlimit", "--as=17179869184", "--cpu=90", "gltfpack", "-cc", "-mi", "-i"];
/// The programs take turns, so that a busy machine slows all alike. Rounds go on until this time
/// is up, but no further than [`MOST_ROUNDS`].
const PATIENCE: Duration = Duration::from_secs(25);
const MOST_ROUNDS: usize = 15;
const VERIFY_ROUNDS: usize = 2;

/// The least time and the most memory of several runs.
pub struct Run {
    pub seconds: f64,
    /// Resident bytes, mapped files included.
    pub peak: u64,
    /// The size of the output.
    pub bytes: u64,
    pub draw_calls: u64,
}

pub struct Measurement {
    pub name: String,
    pub input: u64,
    pub draw_calls: u64,
    pub default: Run,
    pub one_thread: Run,
    pub web: Run,
    /// The run of gltfpack, or `None` if it fails or needs over 90 seconds or 16 GiB.
    pub peer: Option<Run>,
    /// The least time that `verify --names` took on the `web` output.
    pub verify_seconds: f64,
    /// Seconds for each stage, in order.
    pub stages: Vec<f64>,
}

impl Measurement {
    pub fn of(model: &Path, folder: &Path) -> Result<Self> {
        let name = model.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        eprintln!("measuring {name}");
        Command::new("gltfpack")
            .arg("-v")
            .output()
            .context("the benchmark needs native gltfpack")?;
        let (output, path) = (folder.join("output.glb"), folder.join("report.json"));
        let ours = |flags: &[&str]| {
            Run::of(
                &[&[MESHTWIN, "optimize", "--quiet", "--textures=keep"], flags].concat(),
                model,
                &output,
            )
        };
        let round = || {
            anyhow::Ok([
                ours(&["--threads=2", "--preset=web"])?,
                ours(&["--threads=1"])?,
                ours(&["--threads=2"])?,
            ])
        };

        let (mut peer, started) = (Run::of(GLTFPACK, model, &output).ok(), Instant::now());
        let mut best = round()?;
        for _ in (1..MOST_ROUNDS).take_while(|&done| done < 2 || started.elapsed() < PATIENCE) {
            if let Some(peer) = &mut peer {
                peer.improve(Run::of(GLTFPACK, model, &output)?);
            }
            best.iter_mut().zip(round()?).for_each(|(best, run)| best.improve(run));
        }
        let [web, one_thread, default] = best;

        verified(model, &output, "instance")?;
        ours(&["--threads=2", "--preset=web"])?;
        let verify_seconds = (0..VERIFY_ROUNDS).try_fold(f64::MAX, |least, _| {
            anyhow::Ok(verified(model, &output, "web")?.seconds.min(least))
        })?;
        ours(&["--threads=2", "--report", &path.to_string_lossy()])?;
        let report: Value = serde_json::from_slice(&std::fs::read(path)?)?;
        // The timed runs describe no parts, so that stage is left out.
        let stages = report["stages"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|stage| stage["stage"] != "report");
        let stages = stages.filter_map(|stage| stage["seconds"].as_f64()).collect();
        let [input, draw_calls] =
            ["bytes", "drawCalls"].map(|key| report["before"][key].as_u64().unwrap_or(0));
        Ok(Self { name, input, draw_calls, default, one_thread, web, peer, verify_seconds, stages })
    }
}

impl Run {
    /// Runs `command MODEL -o OUTPUT`.
    pub fn of(command: &[&str], model: &Path, output: &Path) -> Result<Self> {
        _ = std::fs::remove_file(output);
        let Usage { seconds, peak } =
            timed(Command::new(command[0]).args(&command[1..]).arg(model).arg("-o").arg(output))?;
        let source = Source::open(output)?;
        let document = Document::read(&source)?;
        let drawn = document.nodes().iter().filter_map(|node| node.mesh);
        Ok(Self {
            seconds,
            peak,
            bytes: document.size(),
            draw_calls: drawn
                .map(|mesh| document.meshes()[mesh as usize].primitives.len() as u64)
                .sum(),
        })
    }

    fn improve(&mut self, other: Self) {
        (self.seconds, self.peak) = (self.seconds.min(other.seconds), self.peak.max(other.peak));
    }
}

/// Runs `verify --names` with the bound of a preset. It is an error if that finds a difference.
pub fn verified(model: &Path, output: &Path, preset: &str) -> Result<Usage> {
    let flags = ["verify", "--names", "--threads=2", "--preset", preset];
    timed(Command::new(MESHTWIN).args(flags).arg(model).arg(output))
}

pub struct Usage {
    pub seconds: f64,
    pub peak: u64,
}

/// Runs a command under GNU time, which knows the peak memory.
pub fn timed(command: &Command) -> Result<Usage> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    let started = Instant::now();
    let result = timed.stdout(Stdio::null()).output().context("the benchmark needs GNU time")?;
    let (seconds, messages) =
        (started.elapsed().as_secs_f64(), String::from_utf8_lossy(&result.stderr));
    ensure!(result.status.success(), "{command:?} failed: {messages}");
    Ok(Usage { seconds, peak: 1024 * messages.lines().last().unwrap_or_default().parse::<u64>()? })
}
