//! Sorts a module's functions by name. The instances of a generic function then lie within gzip's window
//! of each other, which saves 5% of the download.

use std::convert::Infallible;

use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, FunctionSectionReader, KnownCustom, Name, Parser,
    Payload, TypeRef,
};

struct Order {
    /// How many functions are imported. They have the first indices, and keep them.
    imported: usize,
    /// For each function, its new index.
    new_indices: Vec<u32>,
}

/// The module with its functions in the order of their names, and without those names.
pub fn sorted_by_name(wasm: &[u8]) -> Result<Vec<u8>, Error> {
    let mut module = Module::new();
    Order::of(wasm)?.parse_core_module(&mut module, Parser::new(0), wasm)?;
    Ok(module.finish())
}

impl Order {
    fn of(wasm: &[u8]) -> Result<Self, Error> {
        let (mut imported, mut names) = (0, Vec::new());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        imported += usize::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::FunctionSection(section) => {
                    names.resize(imported + section.count() as usize, "");
                }
                Payload::CustomSection(section) => read_names(&section, &mut names)?,
                _ => {}
            }
        }
        let mut sorted: Vec<usize> = (0..names.len()).collect();
        sorted[imported..].sort_by_key(|&function| names[function]);
        let mut new_indices = vec![0; names.len()];
        sorted.into_iter().zip(0..).for_each(|(old, new)| new_indices[old] = new);
        Ok(Self { imported, new_indices })
    }

    /// Puts the entries of a section, which has one for each function that is not imported, in order.
    fn arranged<T>(
        &self,
        entries: impl IntoIterator<Item = wasmparser::Result<T>>,
    ) -> Result<Vec<T>, Error> {
        let entries: Vec<T> = entries.into_iter().collect::<Result<_, _>>()?;
        let mut placed: Vec<(T, &u32)> =
            entries.into_iter().zip(&self.new_indices[self.imported..]).collect();
        placed.sort_by_key(|&(_, index)| index);
        Ok(placed.into_iter().map(|(entry, _)| entry).collect())
    }
}

fn read_names<'w>(section: &CustomSectionReader<'w>, names: &mut [&'w str]) -> Result<(), Error> {
    let KnownCustom::Name(subsections) = section.as_known() else { return Ok(()) };
    for subsection in subsections {
        let Name::Function(functions) = subsection? else { continue };
        for function in functions {
            let function = function?;
            names[function.index as usize] = function.name;
        }
    }
    Ok(())
}

impl Reencode for Order {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, Error> {
        Ok(self.new_indices[function as usize])
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: FunctionSectionReader,
    ) -> Result<(), Error> {
        for type_index in self.arranged(section)? {
            functions.function(type_index);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: CodeSectionReader,
    ) -> Result<(), Error> {
        self.arranged(section)?
            .into_iter()
            .try_for_each(|body| self.parse_function_body(code, body))
    }

    /// No custom section is needed to run the module.
    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        _: CustomSectionReader,
    ) -> Result<(), Error> {
        Ok(())
    }
}
