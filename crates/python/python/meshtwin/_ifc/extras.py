"""Describes an element as the extras of its node."""

import math
from typing import Any

import ifcopenshell
from ifcopenshell.util.element import get_type

Json = dict[str, Any]

# The attributes before this one are a GUID, an owner, a name and a description.
_FIRST_OWN_ATTRIBUTE = 4


class Extras:
    """Reads each property set once, however many elements share it."""

    def __init__(self, with_properties: bool) -> None:
        self.with_properties = with_properties
        self.known_sets: dict[int, Json] = {}

    def of(self, entity: Any) -> Json:
        element_type = get_type(entity) if entity.is_a("IfcProduct") else None
        own = identity(entity) | {
            "type": element_type and element_type.Name,
            "longName": getattr(entity, "LongName", None),
        }
        sets: dict[str, Json] = {}
        if self.with_properties:
            # An element's own value replaces that of its type.
            inherited = element_type and element_type.HasPropertySets or ()
            for definition in (*inherited, *_own_sets(entity)):
                if values := self._values(definition):
                    sets.setdefault(definition.Name or definition.is_a(), {}).update(values)
        others = {name: values for name, values in sets.items() if name not in own}
        return {key: value for key, value in own.items() if value} | others

    def _values(self, definition: Any) -> Json:
        if definition.id() not in self.known_sets:
            self.known_sets[definition.id()] = values_of_set(definition)
        return self.known_sets[definition.id()]


def identity(entity: Any) -> Json:
    return {"guid": entity.GlobalId, "class": entity.is_a()}


def _own_sets(entity: Any) -> list[Any]:
    sets: list[Any] = []
    for relation in sorted(entity.IsDefinedBy or (), key=lambda relation: relation.id()):
        if relation.is_a("IfcRelDefinesByProperties"):
            related = relation.RelatingPropertyDefinition
            if related is not None:
                is_list = related.is_a("IfcPropertySetDefinitionSet")
                sets += related.wrappedValue if is_list else [related]
    return sets


def values_of_set(definition: Any) -> Json:
    if definition.is_a("IfcPropertySet"):
        return _members(definition.HasProperties)
    if definition.is_a("IfcElementQuantity"):
        return _members(definition.Quantities)
    # A predefined set, such as a door's lining, holds its values as attributes.
    indices = range(_FIRST_OWN_ATTRIBUTE, len(definition))
    return _present({definition.attribute_name(at): _plain(definition[at]) for at in indices})


def _members(properties: Any) -> Json:
    return _present({each.Name or "": _value(each) for each in properties or ()})


def _value(member: Any) -> Any:
    """The value of a property or a quantity, in the file's own units."""
    match member.is_a():
        case "IfcPropertySingleValue":
            return _plain(member.NominalValue)
        case "IfcPropertyEnumeratedValue":
            # Nearly every enumeration has one value, which a column can then hold.
            values = _plain(member.EnumerationValues)
            return values[0] if values and len(values) == 1 else values
        case "IfcPropertyListValue":
            return _plain(member.ListValues)
        case "IfcPropertyBoundedValue":
            lower, upper = _plain(member.LowerBoundValue), _plain(member.UpperBoundValue)
            set_point = _plain(getattr(member, "SetPointValue", None))
            return _present({"lower": lower, "upper": upper, "setPoint": set_point})
        case "IfcPropertyTableValue":
            defining, defined = _plain(member.DefiningValues), _plain(member.DefinedValues)
            return _present({"defining": defining, "defined": defined})
        case "IfcPropertyReferenceValue":
            return _plain(member.PropertyReference)
        case "IfcComplexProperty":
            return _members(member.HasProperties)
        case "IfcPhysicalComplexQuantity":
            return _members(member.HasQuantities)
        case _:
            # A simple quantity has its value after a name, a description and a unit.
            return _plain(member[3])


def _plain(value: Any) -> Any:
    """A value as JSON can hold it. Another entity is given by its name."""
    if isinstance(value, ifcopenshell.entity_instance):
        return getattr(value, "Name", None) if value.id() else _plain(value.wrappedValue)
    if isinstance(value, (tuple, list)):
        return [_plain(member) for member in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _present(values: Json) -> Json:
    return {name: value for name, value in values.items() if value is not None}
