//! Builds the two modules of helper functions: the early one, which a method is lowered into, and the late one, which
//! is linked in once the statepoints exist.
//!
//! The helpers are LLVM IR in `ll/`, with the placeholders and macros of [`template`]. `${ref}` is the type of a
//! pointer that the collector manages. Two words take the place of `define`:
//!
//! - `early SIGNATURE {` defines a function that is inlined before LLVM optimizes. Its body may call late functions.
//! - `late SIGNATURE | EFFECTS {` defines one that the early module only declares, with those effects. Raw addresses,
//!   compressed references and the thread register appear only in these, so none of them outlives a safepoint.
//!
//! Any other line declares something for both modules. Parsing costs time, so a module holds only what its method
//! needs.

pub mod built;
mod routines;
mod template;

use std::collections::BTreeSet;

use hashbrown::HashMap;
use inkwell::context::Context;
use inkwell::module::Module;
use lanner_llvm_backend::{Result, llvm_error, parse_module};
use lanner_profile::counters;

use self::routines::{SET_UNSAFE_ACCESS, VmRoutine};
use self::template::{Binding, Template};
use crate::array_loops::{ArrayLoop, OFFSET_IN_PAGE};
use crate::{Collector, Config};

macro_rules! template {
    ($file:literal) => {
        Template { file: $file, text: include_str!(concat!("../ll/", $file)) }
    };
}

fn barriers(collector: Collector) -> Template {
    match collector {
        Collector::Serial | Collector::Parallel => template!("barriers/cards.ll"),
        Collector::G1 => template!("barriers/g1.ll"),
        Collector::Z => template!("barriers/z.ll"),
        Collector::Shenandoah => template!("barriers/shenandoah.ll"),
    }
}

fn templates(config: &Config) -> Vec<Template> {
    vec![
        template!("allocation.ll"),
        barriers(config.collector()),
        #[cfg(feature = "faults")]
        template!("barriers/missing.ll"),
        template!("barriers/parts.ll"),
        template!("bits.ll"),
        template!("classes.ll"),
        template!("copy.ll"),
        template!("counters.ll"),
        template!("locks.ll"),
        template!("math.ll"),
        template!("references.ll"),
        if config.narrow_references != 0 { template!("references_narrow.ll") } else { template!("references_wide.ll") },
        template!("store_if.ll"),
        template!("thread.ll"),
    ]
}

/// The placeholders that are not the VM's numbers.
fn constants() -> [Binding; 5] {
    [
        Binding { name: "ref", value: "ptr addrspace(1)".into() },
        // LLVM replaces this by another number in each copy of a piece of assembly.
        Binding { name: "unique", value: "${:uid}".into() },
        Binding { name: "counter_stripes", value: counters::STRIPES.to_string() },
        Binding { name: "counter_stripe_words", value: counters::STRIPE_WORDS.to_string() },
        Binding { name: "null_class", value: counters::NULL_CLASS.to_string() },
    ]
}

/// A function or a declaration, as LLVM IR for each of the two modules.
#[derive(Clone)]
struct Item {
    early: String,
    late: String,
}

impl Item {
    /// Takes the body from `rest` if `head` opens one.
    fn parse<'a>(head: &str, rest: &mut impl Iterator<Item = &'a str>) -> Result<Item> {
        let Some(head) = head.strip_suffix(" {") else { return Ok(Item::in_both(format!("{head}\n"))) };
        if let Some(signature) = head.strip_prefix("early ") {
            return Ok(Item::in_both(definition(signature, rest)));
        }
        let Some((signature, effects)) = head.strip_prefix("late ").and_then(|head| head.split_once(" | ")) else {
            return Err(llvm_error(format!("a helper is neither early, nor late with its effects: {head}")));
        };
        let declaration = format!("declare {signature} {effects} nounwind \"gc-leaf-function\"\n");
        Ok(Item { early: declaration, late: definition(signature, rest) })
    }

    fn in_both(text: String) -> Item {
        Item { early: text.clone(), late: text }
    }
}

fn definition<'a>(signature: &str, lines: &mut impl Iterator<Item = &'a str>) -> String {
    let mut text = format!("define linkonce_odr {signature} alwaysinline {{\n");
    for line in lines {
        text.push_str(line);
        text.push('\n');
        if line == "}" {
            break;
        }
    }
    text
}

#[derive(Clone)]
pub struct Helpers {
    prelude: String,
    items: HashMap<String, Item>,
    heap_base: i64,
    has_wide_scans: bool,
}

impl Helpers {
    pub fn new(config: &Config, has_wide_scans: bool) -> Result<Helpers> {
        let constants = constants();
        let expand = |templates: &[Template]| template::expand(templates, &constants, config).map_err(llvm_error);
        let text = expand(&templates(config))?;
        let mut items = HashMap::new();
        let mut lines = text.lines();
        while let Some(head) = lines.next() {
            let name = global_names(head).next();
            let name = name.ok_or_else(|| llvm_error(format!("a line is outside every helper: {head}")))?;
            if items.insert(name.to_owned(), Item::parse(head, &mut lines)?).is_some() {
                return Err(llvm_error(format!("the helper {name} is defined twice")));
            }
        }
        Ok(Helpers { prelude: expand(&[template!("prelude.ll")])?, items, heap_base: config.heap_base, has_wide_scans })
    }

    /// Each helper `missing.KIND.NAME` takes the place of `NAME`.
    #[cfg(feature = "faults")]
    pub fn without_barrier(&self, kind: &str) -> Helpers {
        let (mut faulty, prefix) = (self.clone(), format!("missing.{kind}."));
        for (name, item) in &self.items {
            if let Some(replaced) = name.strip_prefix(&prefix).and_then(|name| faulty.items.get_mut(name)) {
                replaced.late = item.late.replace(&prefix, "");
            }
        }
        faulty
    }

    /// The module to lower into, with the helpers of these names.
    pub fn early<'ctx>(&self, context: &'ctx Context, wanted: &[String]) -> Result<Module<'ctx>> {
        let names = wanted.iter().map(String::as_str).collect();
        let module = parse_module(context, &self.module_text(names, |item| &item.early))?;
        for routine in vm_routines(wanted) {
            routine.declare_helper(&module);
        }
        for each in array_loops(wanted) {
            each.declare_helper(&module);
        }
        Ok(module)
    }

    /// The module that defines the helpers of these names.
    pub fn late<'ctx>(&self, context: &'ctx Context, wanted: &[String]) -> Result<Module<'ctx>> {
        let mut names: Vec<_> = wanted.iter().map(String::as_str).collect();
        if vm_routines(wanted).any(VmRoutine::may_fault) {
            names.push(SET_UNSAFE_ACCESS);
        }
        names.extend(array_loops(wanted).next().map(|_| OFFSET_IN_PAGE));
        let module = parse_module(context, &self.module_text(names, |item| &item.late))?;
        for each in array_loops(wanted) {
            each.define_helper(context, &module, self.has_wide_scans)?;
        }
        for routine in vm_routines(wanted) {
            routine.define_helper(&module, self.heap_base)?;
        }
        Ok(module)
    }

    /// Holds the items of these names, and all that they mention. A name that is no item's is passed over.
    fn module_text<'a>(&'a self, mut pending: Vec<&'a str>, text_of: fn(&Item) -> &str) -> String {
        // The items are sorted, so that the module does not depend on the order of the names.
        let mut chosen = BTreeSet::new();
        while let Some(name) = pending.pop() {
            let Some(text) = self.items.get(name).map(text_of) else { continue };
            if chosen.insert(text) {
                pending.extend(global_names(text));
            }
        }
        let mut module = self.prelude.clone();
        module.extend(chosen);
        module
    }
}

fn vm_routines(helpers: &[String]) -> impl Iterator<Item = VmRoutine> {
    helpers.iter().filter_map(|helper| VmRoutine::called_by(helper))
}

fn array_loops(helpers: &[String]) -> impl Iterator<Item = ArrayLoop> {
    helpers.iter().filter_map(|helper| ArrayLoop::named(helper))
}

/// Each `@name` and `@"name"` in LLVM IR.
fn global_names(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(['(', ' ', ',', '\n']).next(),
    })
}

#[cfg(test)]
mod tests {
    use lanner_ir::{Cond, Routine};
    use lanner_metadata::Kind;
    use strum::IntoEnumIterator;

    use super::*;
    use crate::config::MATH_ROUTINES;

    /// The helpers whose names lowering puts together, and a macro or a signature has to match.
    fn composed_names() -> Vec<String> {
        use Cond::*;
        let mut names: Vec<_> = Routine::iter().map(|routine| format!("vm.{routine}")).collect();
        names.extend(MATH_ROUTINES.map(|routine| format!("vm.{routine}")));
        for kind in [Kind::Byte, Kind::Char, Kind::Int, Kind::Long] {
            for cond in [Eq, Ne, Lt, Le, Gt, Ge, Below, BelowEq, Above, AboveEq] {
                names.extend(
                    [false, true].map(|has_two_arrays| ArrayLoop::Scan { kind, cond, has_two_arrays }.to_string()),
                );
            }
        }
        names
    }

    #[test]
    fn every_helper_is_valid_with_each_collector_and_width_of_references() {
        let mut configs = vec![Config { z: 1, ..Config::default() }];
        for narrow_references in [0, 1] {
            let plain = Config { narrow_references, ..Config::default() };
            configs.extend([Config { g1: 1, ..plain.clone() }, Config { shenandoah: 1, ..plain.clone() }, plain]);
        }
        for config in configs {
            let helpers = Helpers::new(&config, true).unwrap();
            let names: BTreeSet<_> = helpers.items.keys().cloned().chain(composed_names()).collect();
            let names = Vec::from_iter(names);
            let context = Context::create();
            let early = helpers.early(&context, &names).unwrap();
            let late = helpers.late(&context, &names).unwrap();
            early.verify().unwrap();
            late.verify().unwrap();
            for name in composed_names() {
                let declared = early.get_function(&name).expect(&name);
                let defined = late.get_function(&name).expect(&name);
                assert_eq!(declared.get_type(), defined.get_type(), "{name}");
                assert!(defined.count_basic_blocks() > 0, "{name}");
            }
        }
    }

    #[test]
    fn a_module_holds_only_what_its_helpers_need() {
        let helpers = Helpers::new(&Config::default(), false).unwrap();
        let context = Context::create();
        let module = helpers.late(&context, &["vm.set_memory".into()]).unwrap();
        let defined = module.get_functions().filter(|function| function.count_basic_blocks() > 0);
        let names: Vec<_> = defined.map(|function| function.get_name().to_string_lossy().into_owned()).collect();
        assert_eq!(names, ["thread", "set_unsafe_access", "vm.set_memory"]);
    }
}
