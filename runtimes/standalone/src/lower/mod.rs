//! The standalone runtime's side of the lowering. A failed guard returns its exception's code there and then, so the
//! stores that were made are exactly those that Java makes.

mod arrays;
mod entry;
mod module;
mod references;
mod returns;

use hashbrown::HashMap;
use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::targets::TargetMachine;
use inkwell::values::{BasicValueEnum, IntValue, PointerValue};
use lanner_ir::{Call, Exit, OnThrow, Op, Primitive, Type, Value};
use lanner_llvm_backend::{Codegen, Error, Lowered, Result, Runtime, parse_module};
use lanner_metadata::{ClassId, Kind, MethodId, ObjectId};

pub use self::entry::c_parameter;
use self::references::References;
use self::returns::Returns;
use crate::Kernel;
use crate::check::{Builtin, builtin};
use crate::exceptions::{self, STACK_OVERFLOW};
use crate::shape::PRIMITIVES;

/// Calls of recursive methods that may be open at once: about what a JVM's default stack holds.
const MAX_DEPTH: i32 = 30_000;

impl Kernel {
    /// `more` is LLVM text to add.
    pub(crate) fn lower<'ctx>(
        &self,
        context: &'ctx Context,
        machine: &TargetMachine,
        more: &str,
    ) -> Result<Module<'ctx>> {
        let module = parse_module(context, &(self.module_text(machine) + more))?;
        module.set_triple(&machine.get_triple());
        module.set_name(&self.symbol);
        module.set_source_file_name(&self.symbol);
        for (&method, f) in &self.functions {
            let mut runtime = Standalone {
                kernel: self,
                method,
                references: References::new(context),
                returns: Returns::default(),
                hidden: Vec::new(),
                mark: None,
                thrown: HashMap::new(),
            };
            lanner_llvm_backend::lower(context, &module, f, &mut runtime)?;
            runtime.references.finish()?;
        }
        module.verify().map_err(|error| Error::Llvm(error.to_string()))?;
        Ok(module)
    }
}

struct Standalone<'ctx, 'k> {
    kernel: &'k Kernel,
    method: MethodId,
    references: References<'ctx>,
    returns: Returns<'ctx>,
    /// The arena and the depth, as callees get them.
    hidden: Vec<BasicValueEnum<'ctx>>,
    /// The newest allocation at entry, if the function frees the later ones as it leaves.
    mark: Option<BasicValueEnum<'ctx>>,
    /// The status with which each handler's first block is reached.
    thrown: HashMap<BasicBlock<'ctx>, IntValue<'ctx>>,
}

impl<'ctx> Runtime<'ctx> for Standalone<'ctx, '_> {
    fn begin(&mut self, cg: &mut Codegen<'ctx, '_>) -> Result<Vec<BasicValueEnum<'ctx>>> {
        let name = self.kernel.function_name(self.method);
        let function = cg.module.get_function(&name).ok_or(Error::Unsupported(name))?;
        function.set_linkage(Linkage::Internal);
        cg.space = 0;
        cg.builder.position_at_end(cg.context.append_basic_block(function, "entry"));
        let mut given = function.get_param_iter();
        self.hidden = given.by_ref().take(2).collect();
        let params = std::iter::from_fn(|| self.gather(&mut given)).collect();
        if self.kernel.recursive.contains(&self.method) {
            let (b, depth) = (&cg.builder, self.hidden[1].into_int_value());
            let has_room = b.build_int_compare(IntPredicate::ULT, depth, cg.int(MAX_DEPTH), "")?;
            self.hidden[1] = b.build_int_add(depth, cg.int(1), "depth")?.into();
            self.fail_unless(cg, has_room, cg.int(STACK_OVERFLOW))?;
        }
        self.mark_arena(cg)?;
        Ok(params)
    }

    fn object(&mut self, cg: &Codegen<'ctx, '_>, id: ObjectId) -> Result<BasicValueEnum<'ctx>> {
        let (object, name) = (self.kernel.classes.symbols().object(id), module::object_name(id));
        let pointer = cg.module.get_global(&name).ok_or(Error::Unsupported(name))?.as_pointer_value();
        let (length, tag) = (object.length.unwrap_or(0) as i32, self.kernel.tags[&object.class]);
        Ok(self.references.define(pointer, cg.int(length), cg.int(tag)))
    }

    fn array_base(&self, _: Kind) -> u32 {
        0
    }

    /// Nothing stores one.
    fn reference_size(&self) -> u32 {
        0
    }

    fn instruction(&mut self, cg: &mut Codegen<'ctx, '_>, value: Value) -> Lowered<'ctx> {
        let inst = &cg.f[value];
        let (kernel, mut args) = (self.kernel, cg.operands(self, &inst.args)?);
        Ok(Some(match inst.op {
            Op::Poll | Op::Fence(_) => return Ok(None),
            Op::ArrayLength => self.references.beside(args[0])?.length.into(),
            Op::InstanceOf(of) => self.has_class(cg, args[0], |actual| kernel.classes.is_subtype(actual, of))?,
            Op::HasClass(class) => self.has_class(cg, args[0], |actual| actual == class)?,
            Op::Primitive(Primitive::IsBooleanArray) => {
                self.has_class(cg, args[0], |actual| kernel.tags[&actual] == PRIMITIVES[0].array_tag())?
            }
            Op::Primitive(copy @ (Primitive::Copy8 | Primitive::Copy16 | Primitive::Copy32 | Primitive::Copy64)) => {
                let sizes = [Primitive::Copy8, Primitive::Copy16, Primitive::Copy32];
                args.push(cg.long(sizes.iter().position(|&size| size == copy).unwrap_or(3) as i64).into());
                return cg.helper("lanner.copy", &args);
            }
            Op::New(class) => self.exception(cg, cg.int(kernel.tags[&class]))?,
            Op::Caught => self.exception(cg, self.thrown[&cg.block()])?,
            Op::NewArray(class) => self.new_array(cg, value, class, args[0].into_int_value())?,
            Op::Call(call) => return self.call(cg, call, inst.ty, &args),
            op => return Err(Error::Unsupported(format!("{op:?}"))),
        }))
    }

    fn leave(&mut self, cg: &mut Codegen<'ctx, '_>, result: Option<BasicValueEnum<'ctx>>) -> Result<()> {
        let parts = self.spread(result.as_slice())?;
        self.finish(cg, cg.int(0), &parts)
    }

    fn throw(&mut self, cg: &mut Codegen<'ctx, '_>, exception: BasicValueEnum<'ctx>) -> Result<()> {
        // The verifier lets one class pass for another, so this may be no exception at all.
        let tag = self.references.beside(exception)?.tag;
        let is_exception = cg.builder.build_int_compare(IntPredicate::SGT, tag, cg.int(0), "")?;
        let status = cg.builder.build_select(is_exception, tag, cg.int(exceptions::CLASS_CAST), "")?;
        self.finish(cg, status.into_int_value(), &[])
    }

    fn trap(&mut self, cg: &mut Codegen<'ctx, '_>, exit: Exit, _: Value) -> Result<()> {
        let code = exceptions::of_guard(exit.reason).ok_or(Error::Unsupported("an interpreter".into()))?;
        self.finish(cg, cg.int(code), &[])
    }
}

impl<'ctx> Standalone<'ctx, '_> {
    /// Values as they are passed: each reference with its length and tag.
    fn spread(&mut self, values: &[BasicValueEnum<'ctx>]) -> Result<Vec<BasicValueEnum<'ctx>>> {
        let mut parts = Vec::new();
        for &value in values {
            parts.push(value);
            if value.is_pointer_value() {
                let beside = self.references.beside(value)?;
                parts.extend([beside.length, beside.tag].map(BasicValueEnum::from));
            }
        }
        Ok(parts)
    }

    /// The reverse, for one value.
    fn gather(&mut self, parts: &mut impl Iterator<Item = BasicValueEnum<'ctx>>) -> Option<BasicValueEnum<'ctx>> {
        Some(match parts.next()? {
            BasicValueEnum::PointerValue(pointer) => {
                self.references.define(pointer, parts.next()?.into_int_value(), parts.next()?.into_int_value())
            }
            primitive => primitive,
        })
    }

    fn arena(&self) -> PointerValue<'ctx> {
        self.hidden[0].into_pointer_value()
    }

    fn finish(
        &mut self,
        cg: &Codegen<'ctx, '_>,
        status: IntValue<'ctx>,
        result: &[BasicValueEnum<'ctx>],
    ) -> Result<()> {
        if let Some(mark) = self.mark {
            cg.helper("lanner.release", &[self.arena().into(), mark])?;
        }
        self.returns.add(cg, &[&[status.into()], result].concat())
    }

    fn fail_unless(&mut self, cg: &Codegen<'ctx, '_>, holds: IntValue<'ctx>, status: IntValue<'ctx>) -> Result<()> {
        let (rest, failed) = (cg.context.insert_basic_block_after(cg.block(), ""), cg.add_block("failed"));
        cg.likely(holds, rest, failed)?;
        cg.builder.position_at_end(failed);
        self.finish(cg, status, &[])?;
        cg.builder.position_at_end(rest);
        Ok(())
    }

    /// An exception is its code, and its address only tells it from null.
    fn exception(&mut self, cg: &Codegen<'ctx, '_>, code: IntValue<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        Ok(self.references.define(cg.builder.build_int_to_ptr(code, cg.reference_type(), "")?, cg.int(0), code))
    }

    fn has_class(
        &mut self,
        cg: &Codegen<'ctx, '_>,
        reference: BasicValueEnum<'ctx>,
        accepts: impl Fn(ClassId) -> bool,
    ) -> Result<BasicValueEnum<'ctx>> {
        let (b, tag) = (&cg.builder, self.references.beside(reference)?.tag);
        let mut any = cg.context.bool_type().const_zero();
        for (_, &accepted) in self.kernel.tags.iter().filter(|tag| accepts(*tag.0)) {
            any = b.build_or(any, b.build_int_compare(IntPredicate::EQ, tag, cg.int(accepted), "")?, "")?;
        }
        Ok(any.into())
    }

    fn call(
        &mut self,
        cg: &mut Codegen<'ctx, '_>,
        call: Call,
        ty: Type,
        args: &[BasicValueEnum<'ctx>],
    ) -> Lowered<'ctx> {
        let callee = match builtin(self.kernel.classes.symbols(), call.method) {
            Some(Builtin::Dropped) => None,
            Some(Builtin::ArrayCopy) => Some("lanner.arraycopy".into()),
            None => Some(self.kernel.function_name(call.method)),
        };
        let mut parts = vec![BasicValueEnum::from(cg.int(0))];
        if let Some(callee) = &callee {
            let args = [self.hidden.clone(), self.spread(args)?].concat();
            let all = cg.helper_value(callee, &args)?.into_struct_value();
            let each = (0..all.get_type().count_fields()).map(|index| cg.builder.build_extract_value(all, index, ""));
            parts = each.collect::<std::result::Result<_, _>>()?;
        }
        let status = parts[0].into_int_value();
        let returned = cg.builder.build_int_compare(IntPredicate::EQ, status, cg.int(0), "")?;
        match (cg.unwind, call.on_throw) {
            (Some(handler), _) => {
                let rest = cg.context.insert_basic_block_after(cg.block(), "");
                cg.likely(returned, rest, handler)?;
                cg.builder.position_at_end(rest);
                self.thrown.insert(handler, status);
            }
            (None, OnThrow::Unwind) => self.fail_unless(cg, returned, status)?,
            (None, _) => return Err(Error::Unsupported("an interpreter".into())),
        }
        if callee.is_none() {
            return Ok((ty != Type::Void).then(|| cg.ty(ty).const_zero()));
        }
        Ok(self.gather(&mut parts.into_iter().skip(1)))
    }
}
