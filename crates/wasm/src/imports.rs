//! What JavaScript provides. In a browser, the calls for files fail and the command is never run.

use std::io;

use wasm_bindgen::prelude::wasm_bindgen;

use crate::memory;

#[wasm_bindgen]
extern "C" {
    /// An `Error` whose message is worded as Rust would word it.
    pub type SystemError;
    #[wasm_bindgen(method, getter)]
    fn message(this: &SystemError) -> String;
    #[wasm_bindgen(method, getter)]
    fn code(this: &SystemError) -> Option<String>;

    /// A `Uint8Array`. It is copied in by a call of its own, because running out of memory within
    /// a `catch` call would pass for an error of the file.
    pub type Bytes;
    #[wasm_bindgen(method, js_name = valueOf)]
    fn copy_in(this: &Bytes) -> Vec<u8>;
    #[wasm_bindgen(method, getter)]
    fn length(this: &Bytes) -> f64;

    /// A file that is being written.
    pub type OpenFile;
    #[wasm_bindgen(method, getter)]
    pub fn path(this: &OpenFile) -> String;
    #[wasm_bindgen(method, catch, js_name = write)]
    pub fn write_all(this: &OpenFile, bytes: &[u8]) -> Result<(), SystemError>;
    #[wasm_bindgen(method, catch)]
    pub fn close(this: &OpenFile) -> Result<(), SystemError>;
}

#[wasm_bindgen(js_namespace = ["meshtwinHost", "call"])]
extern "C" {
    pub fn panicked(message: &str);
    pub fn seconds() -> f64;
    pub fn progress(stage: &str, done: f64);
    /// A file that was given with the model at this position among the arguments.
    #[wasm_bindgen(catch, js_name = givenFile)]
    pub fn given_file(model: u32, path: &str) -> Result<Bytes, SystemError>;
    /// A file of the result. The main one has no name.
    #[wasm_bindgen(js_name = keepFile)]
    pub fn keep_file(name: Option<&str>, bytes: &[u8]);
}

#[wasm_bindgen(js_namespace = ["meshtwinHost", "files"])]
extern "C" {
    /// `file`, `folder` or `special`.
    #[wasm_bindgen(catch)]
    pub fn kind(path: &str) -> Result<String, SystemError>;
    #[wasm_bindgen(catch, js_name = realPath)]
    pub fn real_path(path: &str) -> Result<String, SystemError>;
    #[wasm_bindgen(catch, js_name = linkTarget)]
    pub fn link_target(link: &str) -> Result<String, SystemError>;
    /// The names of folders end in `/`.
    #[wasm_bindgen(catch)]
    pub fn list(folder: &str) -> Result<Vec<String>, SystemError>;
    #[wasm_bindgen(catch)]
    pub fn read(path: &str) -> Result<Bytes, SystemError>;
    #[wasm_bindgen(catch, js_name = readStart)]
    pub fn read_start(path: &str, length: f64) -> Result<Bytes, SystemError>;
    #[wasm_bindgen(catch, js_name = openTemporary)]
    pub fn open_temporary(folder: &str, predecessors: Vec<String>)
    -> Result<OpenFile, SystemError>;
    #[wasm_bindgen(catch, js_name = openDevice)]
    pub fn open_device(path: &str) -> Result<OpenFile, SystemError>;
    #[wasm_bindgen(catch)]
    pub fn rename(from: &str, to: &str) -> Result<(), SystemError>;
    #[wasm_bindgen(catch)]
    pub fn remove(path: &str) -> Result<(), SystemError>;
    #[wasm_bindgen(catch, js_name = isAbandoned)]
    pub fn is_abandoned(temporary: &str) -> Result<bool, SystemError>;
    pub fn wait(milliseconds: f64);
}

#[wasm_bindgen(js_namespace = ["meshtwinHost", "terminal"])]
extern "C" {
    #[wasm_bindgen(catch, js_name = readInput)]
    pub fn read_input() -> Result<Bytes, SystemError>;
    #[wasm_bindgen(catch, js_name = writeOutput)]
    pub fn write_output(bytes: &[u8]) -> Result<(), SystemError>;
    #[wasm_bindgen(catch, js_name = writeText)]
    pub fn write_text(descriptor: u8, text: &str) -> Result<(), SystemError>;
    #[wasm_bindgen(js_name = isOutputATerminal)]
    pub fn is_output_a_terminal() -> bool;
    #[wasm_bindgen(js_name = showProgress)]
    pub fn show_progress(line: Option<&str>);
    pub fn checkpoint(state: &str);
}

impl Bytes {
    pub fn to_vec(&self) -> Vec<u8> {
        memory::make_room_for(self.length() as usize);
        self.copy_in()
    }
}

impl From<SystemError> for io::Error {
    fn from(error: SystemError) -> Self {
        let kind = match error.code().as_deref() {
            Some("ENOENT") => io::ErrorKind::NotFound,
            Some("EPIPE") => io::ErrorKind::BrokenPipe,
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, error.message())
    }
}
