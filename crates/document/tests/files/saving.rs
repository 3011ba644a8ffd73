//! Replacing an earlier output without harming anything beside it.

use std::fs;
use std::path::{Path, PathBuf};

use meshtwin_document::{Disk, Document, Edit, Source, StagedFiles};
use meshtwin_scenes::{Gltf, Solid};

/// Stages a box as a `.gltf` with a buffer beside it. Each width has another buffer.
fn stage(width: f64, path: &Path) -> StagedFiles<'static> {
    let mut gltf = Gltf::new();
    gltf.part("box", &Solid::cuboid(width, 1.0, 1.0), None);
    let source = Source::from_bytes(gltf.glb());
    let document = Document::read(&source).unwrap();
    let output = document.output(Edit::new(&document), &document.container_for(path)).unwrap();
    output.stage(&Disk, path, document.files()).unwrap()
}

fn save(width: f64, path: &Path) {
    stage(width, path).commit().unwrap();
}

#[track_caller]
fn buffer_of(path: &Path) -> PathBuf {
    let source = Source::open(path).unwrap();
    Document::read(&source).unwrap().files().next().unwrap().to_owned()
}

fn count_files(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn the_earlier_buffer_goes_unless_a_model_beside_it_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let [path, copy] = ["out.gltf", "out.gltf.bak"].map(|name| folder.path().join(name));
    save(1.0, &path);
    save(2.0, &path);
    assert_eq!(count_files(folder.path()), 2);
    fs::copy(&path, &copy).unwrap();
    save(3.0, &path);
    assert_ne!(buffer_of(&copy), buffer_of(&path));
}

#[test]
fn two_runs_at_once_leave_a_whole_model() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.gltf");
    save(1.0, &path);
    let (changed, same_again) = (stage(2.0, &path), stage(1.0, &path));
    same_again.commit().unwrap();
    changed.commit().unwrap();
    buffer_of(&path);

    std::thread::scope(|scope| {
        for width in [1.0, 2.0] {
            let path = &path;
            scope.spawn(move || (0..20).for_each(|_| save(width, path)));
        }
    });
    buffer_of(&path);
}

#[test]
fn staged_files_replace_nothing_and_leave_nothing_when_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.gltf");
    fs::write(&path, "earlier").unwrap();
    drop(stage(1.0, &path));
    assert_eq!((fs::read(&path).unwrap(), count_files(folder.path())), (b"earlier".to_vec(), 1));
}

#[cfg(unix)]
#[test]
fn through_a_link_the_buffer_goes_beside_the_real_file() {
    let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (link, real) = (here.path().join("link.gltf"), there.path().join("real.gltf"));
    save(1.0, &real);
    std::os::unix::fs::symlink(&real, &link).unwrap();
    save(2.0, &link);
    assert_eq!(buffer_of(&link), buffer_of(&real));
    assert!(link.is_symlink());
    assert_eq!((count_files(here.path()), count_files(there.path())), (1, 2));
}

#[cfg(unix)]
#[test]
fn links_to_a_file_that_does_not_exist_yet_stay_links() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    symlink("second.gltf", at("first.gltf")).unwrap();
    symlink("dist/real.gltf", at("second.gltf")).unwrap();
    save(1.0, &at("first.gltf"));
    assert!(at("first.gltf").is_symlink() && at("second.gltf").is_symlink());
    assert_eq!(buffer_of(&at("first.gltf")), buffer_of(&at("dist/real.gltf")));
    assert_eq!(count_files(&at("dist")), 2);
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_back_to_itself_is_replaced() {
    for target in ["loop.gltf", "loop.gltf/below", "missing/../loop.gltf"] {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("loop.gltf");
        std::os::unix::fs::symlink(target, &link).unwrap();
        save(1.0, &link);
        assert!(link.is_file() && count_files(folder.path()) == 2, "{target}");
    }
}

#[cfg(unix)]
#[test]
fn a_new_buffer_is_as_private_as_the_old_model_and_its_buffer() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.gltf");
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    save(1.0, &path);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    save(2.0, &path);
    assert_eq!((mode(&path), mode(&buffer_of(&path))), (0o640, 0o640));
    fs::set_permissions(buffer_of(&path), fs::Permissions::from_mode(0o600)).unwrap();
    save(3.0, &path);
    assert_eq!((mode(&path), mode(&buffer_of(&path))), (0o640, 0o600));
}
