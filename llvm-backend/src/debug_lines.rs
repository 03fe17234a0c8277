//! Tells LLVM which bytecode each instruction came from, so that its IR, remarks and code can be traced back.
//! A "line" here is a packed [`Position`]. Only a module that was [`request`]ed gets any.

use inkwell::debug_info::{
    AsDIScope, DIFlags, DIFlagsConstants, DIScope, DWARFEmissionKind, DWARFSourceLanguage, DebugInfoBuilder,
    debug_metadata_version,
};
use inkwell::module::{FlagBehavior, Module};
use lanner_ir::{Block, Flow, Function, Position, Value};
use lanner_metadata::MethodId;

use crate::Codegen;

const FLAG: &str = "Debug Info Version";
/// How many blocks ahead a position is looked for.
const LOOKAHEAD: usize = 8;

/// To be called before `lower`.
pub fn request(module: &Module) {
    let version = module.get_context().i32_type().const_int(debug_metadata_version().into(), false);
    module.add_basic_value_flag(FLAG, FlagBehavior::Warning, version);
}

/// Line 0 is LLVM's "nowhere".
fn pack(position: Position) -> u32 {
    u16::try_from(position.method.0 + 1).map_or(0, |method| u32::from(method) << 16 | position.bci & 0xffff)
}

pub fn unpack(line: u32) -> Option<Position> {
    Some(Position { method: MethodId((line >> 16).checked_sub(1)?), bci: line & 0xffff })
}

/// An instruction's own position, or else that of its state.
pub fn position_of(f: &Function, value: Value) -> Option<Position> {
    f.position(value).or_else(|| f.state_of(value).map(|state| position_of_state(f, state)))
}

fn position_of_state(f: &Function, state: Value) -> Position {
    let frame = f.state(state).frame;
    Position { method: frame.method, bci: frame.bci }
}

/// A jump counts as the place that it goes to, since LLVM names a loop after the jump into it.
pub fn position_of_end(f: &Function, block: Block) -> Option<Position> {
    let end = &f[block].end;
    let last = || f[block].insts.iter().rev().find_map(|&it| position_of(f, it));
    match end.flow {
        Flow::Trap(_) => Some(position_of_state(f, end.args[0])),
        Flow::Jump => position_of_start(f, end.edges[0].target),
        Flow::Branch | Flow::Switch(_) => f.position(end.args[0]).or_else(last),
        _ => last(),
    }
}

fn position_of_start(f: &Function, block: Block) -> Option<Position> {
    let ahead = std::iter::successors(Some(block), |&it| Some(f[it].end.edges.first()?.target));
    ahead.take(LOOKAHEAD).flat_map(|it| &f[it].insts).find_map(|&it| position_of(f, it))
}

/// Dropping it completes the debug information.
pub(crate) struct Lines<'ctx> {
    builder: DebugInfoBuilder<'ctx>,
    scope: DIScope<'ctx>,
}

impl<'ctx> Lines<'ctx> {
    pub(crate) fn if_requested(cg: &Codegen<'ctx, '_>) -> Option<Self> {
        cg.module.get_flag(FLAG)?;
        let (language, kind) = (DWARFSourceLanguage::Java, DWARFEmissionKind::LineTablesOnly);
        let (builder, unit) = (cg.module)
            .create_debug_info_builder(true, language, "java", "", "", true, "", 0, "", kind, 0, false, false, "", "");
        let (file, flags) = (unit.get_file(), DIFlags::ZERO);
        let ty = builder.create_subroutine_type(file, None, &[], flags);
        let program =
            builder.create_function(file.as_debug_info_scope(), "java", None, file, 0, ty, false, true, 0, flags, true);
        cg.function().set_subprogram(program);
        Some(Lines { builder, scope: program.as_debug_info_scope() })
    }

    pub(crate) fn instruction(&self, cg: &Codegen<'ctx, '_>, value: Value) {
        self.set(cg, position_of(cg.f, value));
    }

    pub(crate) fn terminator(&self, cg: &Codegen<'ctx, '_>, block: Block) {
        self.set(cg, position_of_end(cg.f, block));
    }

    fn set(&self, cg: &Codegen<'ctx, '_>, position: Option<Position>) {
        let location = self.builder.create_debug_location(cg.context, position.map_or(0, pack), 0, self.scope, None);
        cg.builder.set_current_debug_location(location);
    }
}
