//! `npx meshtwin`.

use std::io;
use std::sync::Arc;

use meshtwin::{Crash, Host, Stream};
use meshtwin_optimizer::files::FileSystem;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::files::NodeFiles;
use crate::imports;

/// Runs the command, and returns its exit code. With a `crash`, it takes over from a run that
/// ended so, at that run's last `checkpoint`.
#[wasm_bindgen]
pub fn command(arguments: Vec<String>, crash: Option<String>, checkpoint: Option<String>) -> u8 {
    let host = Node { crash: crash.map(|cause| Crash { checkpoint, cause }) };
    meshtwin::run(&host, arguments.into_iter().map(Into::into))
}

struct Node {
    crash: Option<Crash>,
}

impl Host for Node {
    fn file_system(&self) -> Arc<dyn FileSystem> {
        Arc::new(NodeFiles)
    }

    fn read_input(&self) -> io::Result<Vec<u8>> {
        Ok(imports::read_input()?.to_vec())
    }

    fn write_output(&self, bytes: &[u8]) -> io::Result<()> {
        Ok(imports::write_output(bytes)?)
    }

    fn write_text(&self, stream: Stream, text: &str) -> io::Result<()> {
        let descriptor = match stream {
            Stream::Output => 1,
            Stream::Error => 2,
        };
        Ok(imports::write_text(descriptor, text)?)
    }

    fn is_output_a_terminal(&self) -> bool {
        imports::is_output_a_terminal()
    }

    fn show_progress(&self, line: Option<&str>) {
        imports::show_progress(line);
    }

    /// Without threads, rayon does all the work on the calling one.
    fn start_threads(&self, _: Option<usize>) -> io::Result<()> {
        Ok(())
    }

    fn seconds(&self) -> f64 {
        imports::seconds()
    }

    fn checkpoint(&self, describe: &dyn Fn() -> String) {
        imports::checkpoint(&describe());
    }

    fn crash(&self) -> Option<Crash> {
        self.crash.clone()
    }
}
