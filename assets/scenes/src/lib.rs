//! Builds glTF scenes in code, for the sample, the tests and the benchmark. It shares nothing with
//! the product, so that a mistake there is not repeated here.
//!
//! ```
//! use meshtwin_scenes::{Gltf, Rng, Solid, placement};
//!
//! let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
//! let rock = Solid::lump(&mut rng);
//! for name in ["here", "there"] {
//!     gltf.part(name, &rock.transformed(placement(&mut rng)), None);
//! }
//! assert!(gltf.glb().starts_with(b"glTF"));
//! ```

mod crowd;
mod frame;
mod gallery;
mod gltf;
pub mod large;
pub mod site;
mod solid;

pub use crowd::crowd;
pub use fastrand::Rng;
pub use frame::frame;
pub use gallery::{arm, exhibits, gallery};
pub use glam;
pub use gltf::Gltf;
pub use solid::{Solid, at, placement, vector};
