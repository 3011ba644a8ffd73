//! `bindings IN.wasm FOLDER` writes the module and its JavaScript glue into the folder.
//!
//! This is wasm-bindgen's command, built from the lock file so that its version always matches.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::error::Error;

use rustc_hash::FxHashMap;
use walrus::{FunctionInfo, Module, ModuleConfig};
use wasm_bindgen_cli_support::Bindgen;

/// An index below 128 takes one byte, and the imports have the first few dozen.
const SHORT_INDICES: usize = 96;
/// Functions are compared by the runs of this many bytes that they share.
const RUN_LENGTH: usize = 6;
/// A run that more functions hold says little about any two of them.
const MOST_HOLDERS: usize = 200;

type Run = [u8; RUN_LENGTH];

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let (Some(path), Some(folder)) = (arguments.next(), arguments.next()) else {
        return Err("usage: bindings IN.wasm FOLDER".into());
    };
    let bytes = std::fs::read(path)?;
    let original = bytes.clone();
    let module = ModuleConfig::new()
        .generate_name_section(false)
        .function_order(move |module, functions| order_for_gzip(&original, module, functions))
        .parse(&bytes)?;
    Bindgen::new()
        .input_module("meshtwin", module)
        .web(true)?
        .omit_default_module_path(true)
        .generate(folder)?;
    Ok(())
}

/// gzip looks back only 32 KiB. Putting similar functions side by side, such as the instances of a
/// generic one, makes the download about 8% smaller.
fn order_for_gzip(original: &[u8], module: &Module, functions: &mut [FunctionInfo]) {
    functions.sort_by_key(|function| Reverse(function.uses()));
    let others = functions.get_mut(SHORT_INDICES..).unwrap_or_default();
    others.sort_by_key(|function| module.funcs.get(function.id()).name.as_deref());

    let runs_of = |function: &FunctionInfo| {
        let instructions = &module.funcs.get(function.id()).kind.unwrap_local().instruction_mapping;
        let [start, end] = [instructions.first(), instructions.last()]
            .map(|it| it.map_or(0, |(_, offset)| offset.data() as usize));
        original[start..end].array_windows().copied().collect()
    };
    let chain = chain_of_nearest(&others.iter().map(runs_of).collect::<Vec<_>>());
    let places: FxHashMap<_, usize> = chain.iter().map(|&it| others[it].id()).zip(0..).collect();
    others.sort_by_key(|function| places[&function.id()]);
}

/// An order in which each function is followed by the most similar one that is left.
fn chain_of_nearest(runs: &[BTreeSet<Run>]) -> Vec<usize> {
    let mut holders = FxHashMap::<Run, Vec<usize>>::default();
    for (function, own) in runs.iter().enumerate() {
        own.iter().for_each(|&run| holders.entry(run).or_default().push(function));
    }
    holders.retain(|_, functions| functions.len() <= MOST_HOLDERS);

    let (mut left, mut chain): (BTreeSet<usize>, _) = ((0..runs.len()).collect(), Vec::new());
    let mut nearest = None;
    while let Some(function) = nearest.or(left.first().copied()) {
        left.remove(&function);
        chain.push(function);
        let mut shared = vec![0_u64; runs.len()];
        let sharers = runs[function].iter().filter_map(|run| holders.get(run)).flatten();
        sharers.for_each(|&other| shared[other] += 1);
        // A long function shares more by chance.
        let likeness = |&other: &usize| (shared[other].pow(2) << 20) / runs[other].len() as u64;
        nearest = left.iter().copied().filter(|&other| shared[other] > 0).max_by_key(likeness);
    }
    chain
}
