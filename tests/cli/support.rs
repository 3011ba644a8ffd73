//! A scratch folder, and what a command did in it.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub use meshtwin_scenes::*;
pub use serde_json::{Value, json};

/// Holds `frame.glb` from the start.
pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("frame.glb", frame().glb());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The arguments are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_meshtwin"));
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn run(&self, args: &str, code: i32) -> Outcome {
        self.pipe(b"", args, code)
    }

    #[track_caller]
    pub fn pipe(&self, input: &[u8], args: &str, code: i32) -> Outcome {
        let mut child = self.command(args).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "meshtwin {args}: {stderr}");
        Outcome { stdout: output.stdout, stderr }
    }

    /// The report for `frame.glb` under some flags.
    pub fn report(&self, flags: &str) -> Value {
        serde_json::from_slice(&self.run(&format!("inspect frame.glb --json {flags}"), 0).stdout)
            .unwrap()
    }
}

impl Outcome {
    #[track_caller]
    pub fn says(self, expected: &[&str]) -> Self {
        assert!(
            expected.iter().all(|phrase| self.stderr.contains(phrase)),
            "{expected:?} in: {}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, expected: &[&str]) -> Self {
        let text = String::from_utf8_lossy(&self.stdout);
        assert!(expected.iter().all(|phrase| text.contains(phrase)), "{expected:?} in: {text}");
        self
    }
}
