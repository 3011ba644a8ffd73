"""Builds a small IFC house, in millimetres: two storeys, each with a slab and twelve columns."""

import numpy
from ifcopenshell.api import aggregate, context, geometry, project, root, spatial, unit


def house():
    model = project.create_file()

    def create(ifc_class, name):
        return root.create_entity(model, ifc_class=ifc_class, name=name)

    top = create("IfcProject", "Project")
    unit.assign_unit(model)
    parent = context.add_context(model, context_type="Model")
    body = context.add_context(
        model,
        context_type="Model",
        context_identifier="Body",
        target_view="MODEL_VIEW",
        parent=parent,
    )

    def box(ifc_class, name, size, position):
        element = create(ifc_class, name)
        matrix = numpy.eye(4)
        matrix[:3, 3] = position
        geometry.edit_object_placement(model, product=element, matrix=matrix)
        length, thickness, height = size
        shape = geometry.add_wall_representation(
            model, context=body, length=length, thickness=thickness, height=height
        )
        geometry.assign_representation(model, product=element, representation=shape)
        return element

    building = create("IfcBuilding", "House")
    aggregate.assign_object(model, products=[building], relating_object=top)
    for level, name in enumerate(["Ground floor", "Étage"]):
        storey = create("IfcBuildingStorey", name)
        aggregate.assign_object(model, products=[storey], relating_object=building)
        z = 3.0 * level
        elements = [box("IfcColumn", f"Column {x}", (0.3, 0.3, 2.8), (x, 0, z)) for x in range(12)]
        elements.append(box("IfcSlab", None, (12.0, 5.0, 0.2), (0, 0, z + 2.8)))
        spatial.assign_container(model, products=elements, relating_structure=storey)
        room = box("IfcSpace", "Room", (12.0, 5.0, 2.8), (0, 0, z))
        aggregate.assign_object(model, products=[room], relating_object=storey)
    return model
