//! Converts IFC in a process of its own, which runs `meshtwin._ifc`.
//!
//! IfcOpenShell holds the GIL for long stretches, cannot be interrupted, and crashes on some damaged
//! files. Apart from the caller, it blocks no thread, can be killed, and fails only its own file.
//!
//! The process reads one line of JSON and then the files. It answers with [`Message`]s, a line each.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use meshtwin::ifc::{Conversion, Converted, Converter, Error, Request};
use meshtwin_optimizer::{Observer, Origin, Stage};
use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::json;

/// How often a silent process is checked for having been cancelled.
const CANCEL_INTERVAL: Duration = Duration::from_millis(50);

/// The program that converts, with its arguments.
#[derive(FromPyObject)]
pub struct Process {
    program: OsString,
    arguments: Vec<OsString>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    /// The index of the file that is being converted, and the share of it that is done.
    Progress { file: usize, done: f64 },
    /// The next file's result. As many `bytes` follow the line.
    Model {
        bytes: u64,
        warnings: Vec<String>,
        #[serde(skip)]
        glb: Vec<u8>,
    },
    /// The last message of a success, with the site's longitude, latitude, height and heading.
    Done { origin: Option<[f64; 4]> },
    /// The last message of a failure.
    Failure { file: usize, problem: String },
}

impl Converter for Process {
    fn convert(&self, request: &Request, observer: &dyn Observer) -> Result<Conversion, Error> {
        observer.progress(Stage::Convert, 0.0);
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|cause| {
                failure(
                    request,
                    0,
                    format!("cannot start {:?} to convert it: {cause}", self.program),
                )
            })?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (sender, messages) = mpsc::channel();
        let threads = rayon::current_num_threads();
        thread::scope(|scope| {
            // A broken pipe means that the process has ended, which `follow` reports.
            scope.spawn(move || send(request, threads, stdin));
            scope.spawn(move || receive(stdout, &sender));
            let outcome = follow(request, &messages, observer);
            // It has nothing more to say, and ending it closes the pipes that the threads wait on.
            _ = child.kill();
            _ = child.wait();
            outcome
        })
    }
}

fn send(request: &Request, threads: usize, mut stdin: ChildStdin) -> io::Result<()> {
    let sizes: Vec<usize> = request.files.iter().map(|file| file.bytes.len()).collect();
    let Request { properties, names, frame, .. } = request;
    let settings = json!({
        "sizes": sizes, "properties": properties, "names": names, "frame": frame, "threads": threads,
    });
    writeln!(stdin, "{settings}")?;
    request.files.iter().try_for_each(|file| stdin.write_all(file.bytes))
}

fn receive(stdout: ChildStdout, messages: &Sender<Message>) -> io::Result<()> {
    let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
    while stdout.read_until(b'\n', &mut line)? > 0 {
        // Python may print while it starts, before the converter has taken the stream over.
        if let Ok(mut message) = serde_json::from_slice(&line) {
            if let Message::Model { bytes, glb, .. } = &mut message {
                stdout.by_ref().take(*bytes).read_to_end(glb)?;
            }
            _ = messages.send(message);
        }
        line.clear();
    }
    Ok(())
}

fn follow(
    request: &Request,
    messages: &Receiver<Message>,
    observer: &dyn Observer,
) -> Result<Conversion, Error> {
    let (mut models, mut current) = (Vec::new(), 0);
    while !observer.is_cancelled() {
        match messages.recv_timeout(CANCEL_INTERVAL) {
            Ok(Message::Progress { file, done }) => {
                current = file;
                let share = (file as f64 + done) / request.files.len() as f64;
                observer.progress(Stage::Convert, share);
            }
            Ok(Message::Model { glb, warnings, .. }) => models.push(Converted { glb, warnings }),
            Ok(Message::Done { origin }) => {
                let origin = origin.map(|[longitude, latitude, height, heading]| {
                    Origin::new(longitude, latitude, height, heading)
                });
                let origin =
                    origin.transpose().map_err(|wrong| failure(request, 0, wrong.to_string()))?;
                return Ok(Conversion { models, origin });
            }
            Ok(Message::Failure { file, problem }) => return Err(failure(request, file, problem)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                let problem = "IfcOpenShell stopped while it converted the file; the file may be \
                               damaged, or too large for the memory";
                return Err(failure(request, current, problem.to_owned()));
            }
        }
    }
    Err(Error::Cancelled)
}

fn failure(request: &Request, file: usize, problem: String) -> Error {
    Error::File { name: request.files[file].name.to_owned(), problem }
}
