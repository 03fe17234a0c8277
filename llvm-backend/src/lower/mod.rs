//! Walks a function's blocks and builds their LLVM IR.

mod arithmetic;
mod calls;
mod control;
mod loops;
mod memory;
mod vectors;

use hashbrown::HashMap;
use inkwell::AddressSpace;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, PointerType};
use inkwell::values::{BasicValueEnum, FunctionValue, IntValue, MetadataValue, PhiValue, PointerValue};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Access, Block, Const, Exit, Flow, Function, Op, Place, Primitive, Shape, Type, Value};
use lanner_metadata::{Constant, Kind, ObjectId};

pub use self::calls::SiteCall;
pub(crate) use self::loops::loop_id;
pub use self::memory::has_alias_class_in_heap;
pub use self::vectors::define_permutes;
use crate::{Error, Result};

/// An instruction's value, if it has one.
pub type Lowered<'ctx> = Result<Option<BasicValueEnum<'ctx>>>;

/// All that depends on how objects are laid out, and on who runs the code.
pub trait Runtime<'ctx> {
    /// Adds the function to the module, and starts its first block. Returns the entry block's parameters.
    fn begin(&mut self, cg: &mut Codegen<'ctx, '_>) -> Result<Vec<BasicValueEnum<'ctx>>>;

    fn object(&mut self, cg: &Codegen<'ctx, '_>, object: ObjectId) -> Result<BasicValueEnum<'ctx>>;

    /// Where an array's first element is.
    fn array_base(&self, kind: Kind) -> u32;

    /// In bytes.
    fn reference_size(&self) -> u32;

    /// Anything but arithmetic, guards, and accesses to primitives.
    fn instruction(&mut self, cg: &mut Codegen<'ctx, '_>, value: Value) -> Lowered<'ctx>;

    /// Uses an `i32` in a way that LLVM's optimizer cannot drop, and that becomes no code.
    fn keep_apart(&self, _: &Codegen<'ctx, '_>, _: BasicValueEnum<'ctx>) -> Result<()> {
        Ok(())
    }

    /// For the accesses that may fault.
    fn may_vectorize_faults(&self) -> bool {
        false
    }

    /// Whether the processor has AVX-512's instructions that compress and expand these lanes.
    fn packs_lanes(&self, _: Shape) -> bool {
        false
    }

    /// Each of these ends the current block.
    fn leave(&mut self, cg: &mut Codegen<'ctx, '_>, result: Option<BasicValueEnum<'ctx>>) -> Result<()>;
    fn throw(&mut self, cg: &mut Codegen<'ctx, '_>, exception: BasicValueEnum<'ctx>) -> Result<()>;
    fn trap(&mut self, cg: &mut Codegen<'ctx, '_>, exit: Exit, state: Value) -> Result<()>;
}

pub struct Codegen<'ctx, 'a> {
    pub context: &'ctx Context,
    pub module: &'a Module<'ctx>,
    pub builder: Builder<'ctx>,
    pub f: &'a Function,
    /// Where the call being lowered goes when it throws, if to a handler.
    pub unwind: Option<BasicBlock<'ctx>>,
    /// Of references. The collector manages space 1; a runtime without one may choose another as it begins.
    pub space: u16,
    /// By header. Empty unless the runtime calls `trust_profile`.
    loop_hints: HashMap<Block, MetadataValue<'ctx>>,
    values: HashMap<Value, BasicValueEnum<'ctx>>,
    blocks: HashMap<Block, (BasicBlock<'ctx>, Vec<PhiValue<'ctx>>)>,
    exits: HashMap<(Exit, Value), (BasicBlock<'ctx>, PhiValue<'ctx>)>,
}

pub fn lower<'ctx>(
    context: &'ctx Context,
    module: &Module<'ctx>,
    f: &Function,
    runtime: &mut dyn Runtime<'ctx>,
) -> Result<()> {
    let (loop_hints, values, blocks, exits) = Default::default();
    let builder = context.create_builder();
    let mut cg = Codegen { context, module, builder, f, unwind: None, space: 1, loop_hints, values, blocks, exits };
    let params = runtime.begin(&mut cg)?;
    cg.values.extend(f[f.entry].params.iter().copied().zip(params));
    cg.blocks.insert(f.entry, (cg.block(), Vec::new()));

    let lines = crate::debug_lines::Lines::if_requested(&cg);
    let order = Cfg::new(f).order;
    for (number, &block) in order.iter().enumerate().skip(1) {
        let start = cg.add_block(&format!("b{number}"));
        cg.builder.position_at_end(start);
        let mut phis = Vec::new();
        for &param in &f[block].params {
            phis.push(cg.builder.build_phi(cg.ty(f[param].ty), "")?);
            cg.values.insert(param, phis[phis.len() - 1].as_basic_value());
        }
        cg.blocks.insert(block, (start, phis));
    }
    for &block in &order {
        let data = &f[block];
        cg.builder.position_at_end(cg.blocks[&block].0);
        for &value in &data.insts {
            let is_invoke = data.end.flow == Flow::Invoke && data.insts.last() == Some(&value);
            cg.unwind = is_invoke.then(|| cg.blocks[&data.end.edges[1].target].0);
            lines.iter().for_each(|it| it.instruction(&cg, value));
            if let Some(result) = cg.instruction(runtime, value)? {
                cg.values.insert(value, result);
            }
        }
        cg.unwind = None;
        lines.iter().for_each(|it| it.terminator(&cg, block));
        cg.terminator(runtime, block)?;
    }
    Ok(())
}

impl<'ctx> Codegen<'ctx, '_> {
    fn instruction(&mut self, runtime: &mut dyn Runtime<'ctx>, value: Value) -> Lowered<'ctx> {
        let inst = &self.f[value];
        match inst.op {
            Op::State(_) | Op::Virtual(_) | Op::Anchor => Ok(None),
            Op::Guard(exit) => self.guard(runtime, exit, inst.args[0], inst.args[1]).map(|()| None),
            Op::Unary(_)
            | Op::Binary(_)
            | Op::Compare(_)
            | Op::Select
            | Op::Primitive(Primitive::Fma32 | Primitive::Fma64) => {
                self.arithmetic(inst, &self.operands(runtime, &inst.args)?).map(Some)
            }
            Op::Lanewise(_) | Op::CompareLanes(_) | Op::Reduce(_) | Op::Vector(_) => {
                let args = self.operands(runtime, &inst.args)?;
                self.vector_instruction(runtime, inst, &args).map(Some)
            }
            Op::LoadLanes(kind) => {
                let args = self.operands(runtime, &inst.args)?;
                let shape = inst.ty.shape().ok_or_else(|| Error::Unsupported("a load of no lanes".into()))?;
                Ok(Some(self.load_vector(runtime, Access::plain(Place::Element, kind), shape, &args)?.into()))
            }
            Op::Load(access) | Op::Store(access) if self.f.accesses_vector(value) => {
                let args = self.operands(runtime, &inst.args)?;
                self.vector_access(runtime, inst, access, &args)
            }
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) if access.kind != Kind::Reference => {
                let args = self.operands(runtime, &inst.args)?;
                self.primitive_access(runtime, inst, access, &args)
            }
            _ => runtime.instruction(self, value),
        }
    }

    /// A constant object is loaded afresh at each use, since the collector moves it.
    pub fn operands(&self, runtime: &mut dyn Runtime<'ctx>, values: &[Value]) -> Result<Vec<BasicValueEnum<'ctx>>> {
        let mut lower = |value| match self.f.as_object(value) {
            Some(object) => runtime.object(self, object),
            None => self.value(value),
        };
        values.iter().filter(|&&it| self.f[it].ty != Type::State).map(|&it| lower(it)).collect()
    }

    /// Any value but a constant object.
    pub fn value(&self, value: Value) -> Result<BasicValueEnum<'ctx>> {
        Ok(match self.f.as_const(value) {
            Some(Const::Bool(truth)) => self.context.bool_type().const_int(truth.into(), false).into(),
            Some(Const::Java(Constant::Int(int))) => self.int(int).into(),
            Some(Const::Java(Constant::Long(long))) => self.long(long).into(),
            Some(Const::Java(Constant::Float(bits))) => {
                self.builder.build_bit_cast(self.int(bits as i32), self.ty(Type::Float), "")?
            }
            Some(Const::Java(Constant::Double(bits))) => {
                self.builder.build_bit_cast(self.long(bits as i64), self.ty(Type::Double), "")?
            }
            Some(Const::Java(Constant::Null)) => self.reference_type().const_null().into(),
            _ => *self.values.get(&value).ok_or_else(|| Error::Unsupported(format!("a value for {value}")))?,
        })
    }

    pub fn int(&self, value: i32) -> IntValue<'ctx> {
        self.context.i32_type().const_int(value as u64, true)
    }

    pub fn long(&self, value: i64) -> IntValue<'ctx> {
        self.context.i64_type().const_int(value as u64, true)
    }

    pub fn reference_type(&self) -> PointerType<'ctx> {
        self.context.ptr_type(AddressSpace::from(self.space))
    }

    pub fn ty(&self, ty: Type) -> BasicTypeEnum<'ctx> {
        match ty {
            Type::Bool => self.context.bool_type().into(),
            Type::Int => self.context.i32_type().into(),
            Type::Long => self.context.i64_type().into(),
            Type::Float => self.context.f32_type().into(),
            Type::Double => self.context.f64_type().into(),
            Type::Ref => self.reference_type().into(),
            Type::Vector(shape) => self.vector_type(shape).into(),
            Type::Void | Type::State => panic!("{ty} has no values, so verified IR never asks for it"),
        }
    }

    pub fn block(&self) -> BasicBlock<'ctx> {
        self.builder.get_insert_block().expect("the runtime starts the first block")
    }

    pub fn function(&self) -> FunctionValue<'ctx> {
        self.block().get_parent().expect("blocks are made in the function")
    }

    pub fn add_block(&self, name: &str) -> BasicBlock<'ctx> {
        self.context.append_basic_block(self.function(), name)
    }

    /// The address of a symbol that the runtime resolves, declared on first use by `declare`.
    pub fn symbol(
        &self,
        name: &str,
        declare: impl FnOnce() -> inkwell::values::GlobalValue<'ctx>,
    ) -> PointerValue<'ctx> {
        self.module.get_global(name).unwrap_or_else(declare).as_pointer_value()
    }
}
