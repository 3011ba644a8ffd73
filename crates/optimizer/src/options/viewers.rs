//! What each viewer gets wrong, or cannot do, at its default settings.
//!
//! A new viewer rule starts here, as a [`Fault`] and its row of [`viewers_with`]. The settings turn
//! it into a capability, and the stage that it restricts gives a [`Reason`](crate::Reason). The
//! browser tests lift each rule once, and fail when the viewer no longer needs it.
//!
//! Two more rules hold for every viewer. `web` writes `EXT_meshopt_compression`, since three.js before
//! r183, React Three Fiber, Babylon.js and CesiumJS cannot read the `KHR_` form. Instance colours are
//! three floats, since `WebGPURenderer` r183 to r186 reads them as that.

use meshtwin_report::Viewer::{self, Babylon, Cesium, ModelViewer, Three};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    /// The loader finishes a batch's material twice, which flips a normal map without tangents.
    FlipsBatchedNormalMaps,
    /// Tangents are not turned with their instance.
    LeavesTangentsUnturned,
    /// Normals are corrected for stretch only if the first node of their mesh is stretched.
    JudgesStretchByFirstNode,
    /// The tangent frame is carried by the plain matrix, which is wrong under stretch.
    StretchesTangentFrames,
    /// The product of a batch's and an instance's transform is assumed to have no shear.
    AssumesUnshearedInstances,
    /// Normals are not corrected for an instance's scale.
    IgnoresInstanceScale,
    /// A mirrored node swaps the culled side but not the winding, so a double-sided material is
    /// lit from behind.
    LightsMirrorsFromBehind,
    /// A batch's bounds come from its translations and its bare mesh alone.
    BoundsIgnoreInstanceShape,
    /// The camera is framed as if each batch were its bare mesh, at its node.
    FramesBareMeshes,
    /// Triangles without normals are unlit, not flat.
    NeedsNormals,
    /// The instance attribute `_COLOR_0` is not read.
    IgnoresInstanceColours,
    /// Every feature ID of a model is looked up in one property table.
    UsesOneTable,
    /// A part without a feature ID can be neither picked nor styled.
    PicksOnlyFeatures,
    /// Nodes that share a mesh are drawn as instances, and so are not sorted for blending.
    InstancesSharedMeshes,
    /// Blended primitives without indices are not sorted.
    SortsOnlyIndexed,
    /// Keyframes in normalized integers are read as the integers themselves.
    NeedsFloatKeys,
}

/// As seen in three.js r188, Babylon.js 9.39, CesiumJS 1.140 and model-viewer 4.4.
fn viewers_with(fault: Fault) -> &'static [Viewer] {
    match fault {
        Fault::FlipsBatchedNormalMaps => &[Three, ModelViewer],
        Fault::LeavesTangentsUnturned => &[Cesium],
        Fault::JudgesStretchByFirstNode => &[Babylon],
        Fault::StretchesTangentFrames => &[Babylon, Cesium],
        Fault::AssumesUnshearedInstances => &[Babylon],
        Fault::IgnoresInstanceScale => &[Cesium],
        Fault::LightsMirrorsFromBehind => &[Cesium],
        Fault::BoundsIgnoreInstanceShape => &[Cesium],
        Fault::FramesBareMeshes => &[ModelViewer],
        Fault::NeedsNormals => &[Cesium],
        Fault::IgnoresInstanceColours => &[Cesium],
        Fault::UsesOneTable => &[Cesium],
        Fault::PicksOnlyFeatures => &[Cesium],
        Fault::InstancesSharedMeshes => &[Babylon],
        Fault::SortsOnlyIndexed => &[Babylon],
        Fault::NeedsFloatKeys => &[Cesium],
    }
}

impl Fault {
    pub fn spares(self, viewers: &[Viewer]) -> bool {
        !viewers_with(self).iter().any(|viewer| viewers.contains(viewer))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use meshtwin_report::Reason;

    #[test]
    fn each_reason_names_the_viewers_that_lift_it() {
        for (reason, fault) in [
            (Reason::NormalMap, Fault::FlipsBatchedNormalMaps),
            (Reason::Tangents, Fault::LeavesTangentsUnturned),
            (Reason::StretchedTangents, Fault::StretchesTangentFrames),
            (Reason::StretchedParent, Fault::AssumesUnshearedInstances),
            (Reason::StretchedNormals, Fault::IgnoresInstanceScale),
            (Reason::MirroredDoubleSided, Fault::LightsMirrorsFromBehind),
            (Reason::OutermostMirrored, Fault::BoundsIgnoreInstanceShape),
            (Reason::Outermost, Fault::FramesBareMeshes),
        ] {
            let spared = Viewer::ALL.iter().filter(|&&viewer| fault.spares(&[viewer]));
            let names: Vec<String> = spared.map(ToString::to_string).collect();
            assert_eq!(reason.flag().unwrap(), format!("--for {}", names.join(",")));
        }
    }
}
