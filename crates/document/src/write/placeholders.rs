//! What fills an orphan's place where an unknown extension forbids changing any index. Each is
//! the smallest valid object of its kind.

pub(super) const ACCESSOR: &str = r#"{"componentType":5121,"count":1,"type":"SCALAR"}"#;
pub(super) const VIEW: &str = r#"{"buffer":0,"byteLength":1}"#;
pub(super) const BUFFER: &str =
    r#"{"byteLength":1,"uri":"data:application/octet-stream;base64,AA=="}"#;
/// The one point that all placeholder meshes share.
pub(super) const POSITIONS: &str =
    r#"{"componentType":5126,"count":1,"type":"VEC3","min":[0,0,0],"max":[0,0,0]}"#;

/// `positions` is the index of the accessor that holds [`POSITIONS`].
pub(super) fn mesh(positions: usize) -> String {
    format!(r#"{{"primitives":[{{"attributes":{{"POSITION":{positions}}},"mode":0}}]}}"#)
}
