//! What the packages need of the library: no files, JSON in both directions, progress, cancelling.

use std::io;
use std::sync::Mutex;

use meshtwin_optimizer::*;
use meshtwin_scenes::frame;

#[test]
fn a_model_of_several_files_goes_from_memory_to_memory() {
    let text = frame().text(Some("data/frame%201.bin"));
    let given = |path: &str| match path {
        "data/frame 1.bin" => Ok(frame().bin),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    let input = Input::Memory { name: "in.gltf", bytes: text.as_bytes(), resolver: Some(&given) };
    let (options, mut files) = (Options::default(), OutputFiles::default());
    let target = Target::Memory { name: Some("out.gltf"), files: &mut files };
    let report = optimize(input, target, &options, |_| {}).unwrap();

    let (name, buffer) = files.others.first_key_value().unwrap();
    assert!(name.starts_with("out.") && files.others.len() == 1);
    assert_eq!(report.after.bytes, (files.main.len() + buffer.len()) as u64);
    let written = |path: &str| io::Result::Ok(files.others[path].clone());
    let output = Input::Memory { name: "out.gltf", bytes: &files.main, resolver: Some(&written) };
    assert!(verify(input, output, &options).unwrap().is_same());

    let alone = Input::Memory { name: "out.gltf", bytes: &files.main, resolver: Some(&given) };
    let error = verify(input, alone, &options).unwrap_err().to_string();
    assert!(error.starts_with("out.gltf: buffers[0].uri"), "{error}");
}

#[test]
fn options_come_from_json_and_a_mistake_is_named() {
    let json = r#"{"preset":"web","for":["model-viewer"],"drop":["names"],"maxError":0.5}"#;
    let options = Options::from_json(json).unwrap();
    assert_eq!((options.preset, options.max_error), (Preset::Web, Some(0.5)));
    assert_eq!(
        (options.viewers, options.drop),
        (vec![Viewer::ModelViewer], vec![Droppable::Names])
    );
    assert_eq!(options.tolerance, Options::default().tolerance);
    for (json, expected) in [
        (r#"{"max_error":1}"#, "unknown field `max_error`"),
        (r#"{"keep":"Door*"}"#, "at keep"),
        (r#"{"tolerance":5}"#, "from 0 to 0.1"),
        (r#"["web"]"#, "no object"),
    ] {
        let error = Options::from_json(json).unwrap_err();
        assert!(error.code() == "options" && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_report_is_read_back_whole() {
    let options = Options::from_json(r#"{"keep":["Tread*"]}"#).unwrap();
    let json = optimize_bytes(&frame().glb(), &options).unwrap().1.to_json();
    let report = Report::from_json(&json).unwrap();
    assert!(!report.reasons.is_empty() && report.to_json() == json);
    assert!(Report::from_json(&json.replacen("\"version\": 1", "\"version\": 2", 1)).is_err());
}

/// Cancels once it has heard of so many steps.
struct Impatient {
    steps: Mutex<Vec<(Stage, f64)>>,
    limit: usize,
}

impl Observer for Impatient {
    fn progress(&self, stage: Stage, done: f64) {
        self.steps.lock().unwrap().push((stage, done));
    }

    fn is_cancelled(&self) -> bool {
        self.steps.lock().unwrap().len() >= self.limit
    }
}

#[test]
fn progress_rises_within_stages_and_cancelling_at_any_stage_writes_nothing() {
    let (model, folder) = (frame().glb(), tempfile::tempdir().unwrap());
    let (path, options) = (folder.path().join("out.gltf"), Options::default());
    let run = |target: Target, limit: usize| {
        let observer = Impatient { steps: Mutex::default(), limit };
        let result = optimize_observed(Input::Bytes(&model), target, &options, &observer);
        (result, observer.steps.into_inner().unwrap())
    };
    let (_, steps) = run(Target::Nowhere, usize::MAX);
    assert!(steps.iter().any(|&(stage, done)| stage == Stage::Match && done > 0.0 && done < 1.0));
    assert!(steps.is_sorted_by(|a, b| (a.0 as u8, a.1) < (b.0 as u8, b.1)));

    let beginnings = (1..).zip(&steps).filter(|(_, step)| step.1 == 0.0);
    for (limit, _) in beginnings.take_while(|(_, step)| step.0 != Stage::Report) {
        assert!(matches!(run(Target::Path(&path), limit).0, Err(Error::Cancelled)));
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
