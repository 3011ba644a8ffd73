//! The name that a face belongs to, through its node or its feature ID.

use meshtwin_document::{Document, Floats, Object, Raw, Slot, names};
use serde_json::Value;

use super::content::{digest, objects_in};

/// The start of the class of the tables that meshtwin adds.
pub(super) const OWN_CLASS: &str = "meshtwin_part";

/// A name that is as quick to compare when it is long as when it is short.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub digest: u64,
}

impl<'a> Name<'a> {
    pub const NONE: Self = Self { text: "", digest: 0 };

    pub fn new(text: &'a str) -> Self {
        if text.is_empty() { Self::NONE } else { Self { text, digest: digest(text) } }
    }

    /// Whether a face of this name keeps it under `later`. A face without a name may gain one.
    pub fn lives_on_as(&self, later: &Self) -> bool {
        self.text.is_empty() || self.digest == later.digest
    }

    fn or(self, other: Self) -> Self {
        if self.text.is_empty() { other } else { self }
    }
}

pub(crate) struct Names<'a> {
    document: &'a Document<'a>,
    of_nodes: Vec<Name<'a>>,
    of_meshes: Vec<Name<'a>>,
    tables: Vec<NameTable<'a>>,
}

struct NameTable<'a> {
    rows: Vec<Name<'a>>,
    is_added_by_meshtwin: bool,
    /// How many rows at its start are those of a table that meshtwin has continued.
    input_rows: u32,
}

/// The feature IDs of vertices or of instances that lead to names.
pub(crate) struct NamedIds<'a> {
    /// Without any, an element's index is its ID.
    ids: Option<Floats<'a>>,
    table: usize,
    /// Whether meshtwin added them. Otherwise they are the input's own.
    is_added: bool,
    /// The attribute that holds them, if meshtwin added it. It says nothing but the name.
    pub added_attribute: Option<String>,
}

/// A row of one of a file's property tables.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub table: usize,
    pub row: u32,
}

impl NamedIds<'_> {
    /// The element's row, if that is the row of a part.
    #[inline]
    pub fn table_row(&self, element: u32) -> Option<Row> {
        self.is_added.then(|| Row { table: self.table, row: self.row(element) })
    }

    #[inline]
    pub fn row(&self, element: u32) -> u32 {
        self.ids.and_then(|ids| ids.get(element as usize)).map_or(element, |id| id[0] as u32)
    }
}

impl<'a> Names<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        let of_meshes: Vec<Name> =
            document.meshes().iter().map(|mesh| Name::new(&mesh.name)).collect();
        let mut of_nodes = vec![Name::NONE; document.nodes().len()];
        for index in document.nodes_from_the_top().iter().map(|&node| node as usize) {
            let above =
                document.parents()[index].map_or(Name::NONE, |parent| of_nodes[parent as usize]);
            of_nodes[index] = Name::new(&document.nodes()[index].name).or(above);
        }
        let extensions = document.root().object("extensions");
        let metadata = extensions.object(names::METADATA);
        let tables = objects_in(&metadata, "propertyTables");
        let tables = tables.map(|text| NameTable::new(document, &Object::parse(text))).collect();
        Self { document, of_nodes, of_meshes, tables }
    }

    /// The node's own name, else its nearest named ancestor's, else its mesh's.
    pub fn of_node(&self, node: u32) -> &Name<'a> {
        let inherited = &self.of_nodes[node as usize];
        match self.document.nodes()[node as usize].mesh {
            Some(mesh) if inherited.text.is_empty() => self.of_mesh(mesh),
            _ => inherited,
        }
    }

    pub fn of_mesh(&self, mesh: u32) -> &Name<'a> {
        &self.of_meshes[mesh as usize]
    }

    pub fn of_row(&self, Row { table, row }: Row) -> Option<&Name<'a>> {
        self.tables.get(table)?.rows.get(row as usize)
    }

    /// The name in the row that a vertex or an instance refers to.
    #[inline]
    pub fn of_element(&self, ids: &NamedIds, element: u32) -> Option<&Name<'a>> {
        self.tables[ids.table].rows.get(ids.row(element) as usize)
    }

    /// The first set of feature IDs in `extension` whose table has names or is meshtwin's.
    pub fn find_ids(
        &self,
        extensions: Option<Raw>,
        extension: &str,
        attribute: impl Fn(&str) -> Option<Slot>,
    ) -> Option<NamedIds<'a>> {
        let extension: Value = Object::of(extensions).get(extension)?;
        extension["featureIds"].as_array()?.iter().find_map(|set| {
            let index = set["propertyTable"].as_f64()? as usize;
            let table = self.tables.get(index)?;
            if set["texture"].is_object() || table.rows.is_empty() && !table.is_added_by_meshtwin {
                return None;
            }
            let name = set["attribute"].as_f64().map(|number| format!("_FEATURE_ID_{number}"));
            let ids = match &name {
                Some(name) => Some(self.document.floats(attribute(name)?)),
                None => None,
            };
            let mut found = NamedIds { ids, table: index, is_added: false, added_attribute: None };
            found.is_added = table.is_added_by_meshtwin && found.row(0) >= table.input_rows;
            found.added_attribute = name.filter(|_| found.is_added);
            Some(found)
        })
    }
}

impl<'a> NameTable<'a> {
    fn new(document: &'a Document, table: &Object) -> Self {
        let class = table.get::<String>("class");
        let is_added_by_meshtwin = class.is_some_and(|class| class.starts_with(OWN_CLASS));
        let column = |key: &str| {
            let column = table.object("properties").get::<Value>(key);
            column.and_then(|column| strings(document, &column)).unwrap_or_default()
        };
        let mut rows = column("name");
        if is_added_by_meshtwin {
            let meshes = column("mesh");
            rows.resize(rows.len().max(meshes.len()), Name::NONE);
            rows.iter_mut().zip(meshes).for_each(|(row, mesh)| *row = row.or(mesh));
        }
        let input_rows =
            table.object("extras").get::<f64>("meshtwinInputRows").unwrap_or(0.0) as u32;
        Self { rows, is_added_by_meshtwin, input_rows }
    }
}

pub(super) fn strings<'a>(document: &'a Document, column: &Value) -> Option<Vec<Name<'a>>> {
    let view = |key: &str| Some(document.view(column[key].as_f64()? as usize));
    let (values, offsets) = (view("values")?, view("stringOffsets")?);
    let offset_size = match column["stringOffsetType"].as_str() {
        Some("UINT8") => 1,
        Some("UINT16") => 2,
        Some("UINT64") => 8,
        _ => 4,
    };
    let little_endian =
        |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte));
    let offsets: Vec<usize> = offsets.chunks_exact(offset_size).map(little_endian).collect();
    let text = |&[start, end]: &[usize; 2]| str::from_utf8(values.get(start..end)?).ok();
    Some(offsets.array_windows().map(|range| text(range).map_or(Name::NONE, Name::new)).collect())
}
