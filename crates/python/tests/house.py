"""Builds a small IFC house: two storeys, each with twelve columns, a slab, a room and a wall with a
window. `python house.py house.ifc` writes it."""

import sys

import numpy
from ifcopenshell.api import (
    aggregate,
    context,
    feature,
    geometry,
    owner,
    project,
    pset,
    root,
    spatial,
    style,
    unit,
)
from ifcopenshell.api import type as types

STOREYS = ["Ground floor", "Étage"]
COLUMN_COLOUR = (0.8, 0.5, 0.2)


def house(schema="IFC4", units="MILLIMETERS", offset=(0, 0, 0)):
    """`offset` is the place of its first column, in metres."""
    model = project.create_file(schema)
    if schema == "IFC2X3":
        owner.add_person_and_organisation(
            model, person=owner.add_person(model), organisation=owner.add_organisation(model)
        )
        owner.add_application(model)

    def create(ifc_class, name, parent=None):
        entity = root.create_entity(model, ifc_class=ifc_class, name=name)
        if parent:
            aggregate.assign_object(model, products=[entity], relating_object=parent)
        return entity

    top = create("IfcProject", "Project")
    unit.assign_unit(model, length={"is_metric": units != "FEET", "raw": units})
    body = context.add_context(
        model,
        context_type="Model",
        context_identifier="Body",
        target_view="MODEL_VIEW",
        parent=context.add_context(model, context_type="Model"),
    )

    def paint(name, colour, transparency):
        surface = style.add_style(model, name=name)
        rgb = dict(zip(["Red", "Green", "Blue"], colour, strict=True))
        attributes = {"SurfaceColour": rgb, "Transparency": transparency}
        style.add_surface_style(
            model,
            style=surface,
            ifc_class="IfcSurfaceStyleRendering",
            attributes=attributes | {"ReflectanceMethod": "NOTDEFINED"},
        )
        return surface

    def box(ifc_class, name, size, position, surface=None):
        element = create(ifc_class, name)
        matrix = numpy.eye(4)
        matrix[:3, 3] = numpy.add(position, offset)
        geometry.edit_object_placement(model, product=element, matrix=matrix)
        length, thickness, height = size
        shape = geometry.add_wall_representation(
            model, context=body, length=length, thickness=thickness, height=height
        )
        geometry.assign_representation(model, product=element, representation=shape)
        if surface:
            style.assign_representation_styles(model, shape_representation=shape, styles=[surface])
        return element

    def describe(entity, name, **values):
        pset.edit_pset(model, pset.add_pset(model, product=entity, name=name), properties=values)

    timber, glass = paint("Timber", COLUMN_COLOUR, 0.0), paint("Glass", (0.2, 0.4, 0.9), 0.6)
    post = create("IfcColumnType", "Post")
    describe(post, "Pset_ColumnCommon", FireRating="R30", LoadBearing=True)
    building = create("IfcBuilding", "House", create("IfcSite", "Site", top))
    for level, name in enumerate(STOREYS):
        storey, z = create("IfcBuildingStorey", name, building), 3.0 * level
        columns = [
            box("IfcColumn", f"Column {level}.{x}", (0.3, 0.3, 2.8), (x, 0, z), timber)
            for x in range(12)
        ]
        types.assign_type(model, related_objects=columns, relating_type=post)
        describe(columns[0], "Pset_ColumnCommon", FireRating="R90")
        slab = box("IfcSlab", None, (12.0, 5.0, 0.2), (0, 0, z + 2.8))
        wall = box("IfcWall", f"Wall {level}", (12.0, 0.2, 2.8), (0, 4.8, z))
        opening = box("IfcOpeningElement", "Opening", (2.0, 0.4, 1.0), (4, 4.7, z + 1))
        feature.add_feature(model, feature=opening, element=wall)
        window = box("IfcWindow", f"Window {level}", (2.0, 0.05, 1.0), (4, 4.9, z + 1), glass)
        feature.add_filling(model, opening=opening, element=window)
        elements = [*columns, slab, wall, window]
        spatial.assign_container(model, products=elements, relating_structure=storey)
        room = box("IfcSpace", f"Room {level}", (12.0, 5.0, 2.8), (0, 0, z))
        aggregate.assign_object(model, products=[room], relating_object=storey)
    return model


if __name__ == "__main__":
    house().write(sys.argv[1])
