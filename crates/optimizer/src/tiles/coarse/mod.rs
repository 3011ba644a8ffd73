//! Makes the coarse tiles, which stand for all the leaves below them.
//!
//! [`shapes`] cuts each shape into pieces, once for all its copies, and [`overlays`] says where those must
//! keep clear of each other. `meshtwin_simplify::coarse` sketches them at a level, and the sketch is baked
//! into the parts' own nodes, so they keep their names. [`images`] scales the textures to the level. The
//! result goes through the pipeline as a leaf does, which finds the copies again.

mod images;
mod overlays;
mod shapes;

use meshtwin_core::geometry::{Bounds, largest_stretch};
use meshtwin_core::grouping::OrderedMap;
use meshtwin_document::{Excerpt, NewAttribute, NewPrimitive};
use meshtwin_layout::CoarseLimits;
use meshtwin_simplify::coarse::{
    BakedAttribute, BakedPrimitive, HeldPoints, Level, Piece, PlacedPiece, Sketch, sketch,
};
use rayon::prelude::*;

pub(super) use self::images::ImageReducer;
pub(super) use self::overlays::OverlayPoints;
use self::shapes::Drawing;
pub(super) use self::shapes::SharedShapes;
use super::content::{ContentMaker, TileContent};
use super::items::{TileImage, TileItem};
use crate::error::Error;
use crate::index::{PartId, PrimitiveId};

/// A tile that comes out too heavy is made again, more coarsely, until it has been made so often.
const MOST_TRIES: i32 = 5;

/// The faces of a piece that takes long to simplify.
const LARGE_SURFACE: usize = 1000;

/// The stand-ins of each part, with one primitive for each of its mesh's.
type BakedParts<'a> = OrderedMap<PartId, Vec<BakedPrimitive<'a>>>;

/// The finest tile that stands for these items within the limits, if any does.
pub(super) fn make(
    maker: &ContentMaker,
    items: &[&TileItem],
    limits: &CoarseLimits,
) -> Result<Option<TileContent>, Error> {
    let scene = maker.finder.scene;
    let drawings = maker.shapes.drawings(items);
    let drawn: Vec<(&Drawing, &Piece)> = drawings
        .iter()
        .flat_map(|drawing| drawing.pieces.iter().map(move |piece| (drawing, piece)))
        .collect();
    let world = |drawing: &Drawing| {
        scene.hierarchy.world(scene.parts[drawing.part].node) * drawing.copy.to_mesh
    };
    let held = drawn.par_iter().map(|&(drawing, piece)| maker.overlays.of(piece, &world(drawing)));
    let held: Vec<HeldPoints> = held.collect();
    let placed = drawn.iter().zip(&held).map(|(&(drawing, piece), held)| {
        let (mesh, main) =
            (scene.parts[drawing.part].mesh, PrimitiveId::new(piece.main_primitive()));
        let appearance = scene.materials.appearance(scene.materials.of_primitive(mesh, main)).raw();
        PlacedPiece { piece, world: world(drawing), appearance, held }
    });
    let placed: Vec<PlacedPiece> = placed.collect();

    let [mut finest, coarsest] = [limits.finest, limits.coarsest].map(Level::at_most);
    let most_faces = limits.most_faces as usize;
    for tries in 0..MOST_TRIES {
        let Some((level, found)) = finest_sketch(&placed, [finest, coarsest], most_faces) else {
            break;
        };
        let content = bake(maker, items, &drawn, &found, level)?;
        if content.weight <= limits.most_weight {
            return Ok(Some(content));
        }
        // Each level halves the faces of a surface and the texels of its images. Other things shrink more slowly.
        let halvings = libm::log2(content.weight / limits.most_weight).ceil() as i32;
        finest.0 = level.0 + halvings.max(tries);
    }
    Ok(None)
}

/// The finest level mostly fits. If it does not, this looks for one that does, and then halves the range.
/// Large surfaces take as long at any level, so they go up in growing steps. Small pieces are quickest at
/// the coarsest level, which also shows at once whether any fits.
fn finest_sketch(
    pieces: &[PlacedPiece],
    [finest, coarsest]: [Level; 2],
    most_faces: usize,
) -> Option<(Level, Sketch)> {
    let (mut too_fine, mut step, mut best) = (finest.0 - 1, 1, None::<(Level, Sketch)>);
    let faces: usize = pieces.iter().map(|placed| placed.piece.face_count()).sum();
    let has_large_surfaces = faces > LARGE_SURFACE * pieces.len();
    loop {
        let level = match &best {
            None if too_fine >= finest.0 && !has_large_surfaces => coarsest,
            None => Level(too_fine + step).min(coarsest),
            Some((fits, _)) => Level(too_fine + (fits.0 - too_fine) / 2),
        };
        if level.0 <= too_fine {
            return best;
        }
        match sketch(pieces, level, most_faces) {
            // At the next finer level, large surfaces would have about twice the faces.
            Some(found) if 2 * found.faces > most_faces && has_large_surfaces => {
                return Some((level, found));
            }
            Some(found) => best = Some((level, found)),
            None => (too_fine, step) = (level.0, 2 * step),
        }
    }
}

fn bake(
    maker: &ContentMaker,
    items: &[&TileItem],
    drawn: &[(&Drawing, &Piece)],
    sketch: &Sketch,
    level: Level,
) -> Result<TileContent, Error> {
    let (scene, mut parts) = (maker.finder.scene, BakedParts::default());
    for kept in &sketch.kept {
        let (drawing, piece) = drawn[kept.index];
        let empty =
            || maker.shapes.primitives(drawing.source).iter().map(BakedPrimitive::like).collect();
        kept.stand_in.bake(
            piece,
            &drawing.copy.to_mesh,
            parts.entry(drawing.part).or_insert_with(empty),
        );
    }
    let world = |part: PartId| scene.hierarchy.world(scene.parts[part].node);
    let bounds = parts.iter().map(|(&part, primitives)| {
        let (points, world) =
            (primitives.iter().flat_map(|primitive| &primitive.positions), world(part));
        Bounds::of(points.map(|point| world.transform_point3(point.as_dvec3())))
    });
    let bounds: Bounds = bounds.collect();
    let of_matching = drawn
        .iter()
        .map(|(drawing, _)| drawing.copy.deviation * largest_stretch(world(drawing.part).matrix3));
    let of_matching = of_matching.fold(0.0, f64::max);

    let images = maker.images.for_tile(scene, &parts, level.distance());
    let replaced = parts.into_iter().map(|(part, primitives)| {
        (scene.parts[part].node.raw(), primitives.into_iter().map(new_primitive).collect())
    });
    let files = images.files(&maker.finder.textures);
    let excerpt =
        Excerpt { replaced: replaced.collect(), image_files: &files, ..Excerpt::default() };
    let mut content = maker.of_excerpt(&excerpt, items, bounds)?;

    content.images = content.images.into_iter().map(|image| images.in_place_of(image)).collect();
    let counted = content.images.iter().filter(|image| maker.images.counts(image));
    let counted = counted.filter_map(|image| maker.finder.textures.file(scene.document, image));
    content.weight += counted.map(|(_, bytes)| bytes.len() as f64).sum::<f64>();
    // A blurred texture is an error too, even on a face that has not moved.
    let is_blurred = content.images.iter().any(|image| matches!(image, TileImage::Reduced(_)));
    let own = if is_blurred { sketch.distance.max(level.distance()) } else { sketch.distance };
    content.distance = Some(own + of_matching + content.report.largest_error.distance);
    Ok(content)
}

fn new_primitive(baked: BakedPrimitive) -> NewPrimitive {
    let values = baked.positions.iter().flat_map(|position| position.to_array()).collect();
    let others = baked
        .attributes
        .into_iter()
        .map(|BakedAttribute { name, width, values }| NewAttribute { name, width, values });
    let attributes = others.chain([NewAttribute { name: "POSITION", width: 3, values }]).collect();
    NewPrimitive { attributes, corners: baked.corners }
}
