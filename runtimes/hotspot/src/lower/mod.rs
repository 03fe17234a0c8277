//! HotSpot's side of lowering to LLVM IR.

mod counters;
mod objects;
mod sites;

use std::collections::BTreeSet;
use std::ffi::CStr;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::{BasicValueEnum, PointerValue};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Exit, Fence, Function, Inst, Op, Primitive, Shape, Type, Value, scopes};
use lanner_llvm_backend::{Codegen, Error, Lowered, Result, Runtime, llvm_error};
use lanner_metadata::{Kind, ObjectId};

use crate::array_loops::ArrayLoop;
use crate::site::{SiteKind, Sites};
use crate::x86_64::convention;
use crate::{Config, Unit};

pub const FUNCTION: &CStr = c"method";

pub struct HotSpot<'ctx, 'a> {
    config: &'a Config,
    unit: &'a Unit,
    sites: Sites,
    /// Stands for every held monitor's `BasicLock`. It is zero, which the VM reads as "nothing cached".
    lock_record: Option<PointerValue<'ctx>>,
    /// The function tests whether a memory segment's scope is alive.
    checks_scopes: bool,
    /// It has vectors of the Vector API that fill the registers of AVX-512, and the processor has those.
    has_widest_vectors: bool,
    /// The processor also compresses and expands bytes and shorts.
    packs_small_lanes: bool,
}

impl<'a> HotSpot<'_, 'a> {
    pub fn new(config: &'a Config, unit: &'a Unit, packs_small_lanes: bool) -> Self {
        let is_marked = |&method| unit.symbols.method(method).uses_reserved_stack;
        let uses_reserved_stack = config.reserved_pages > 0 && unit.inlined.iter().chain([&unit.root]).any(is_marked);
        let sites = Sites { uses_reserved_stack, ..Sites::default() };
        HotSpot {
            config,
            unit,
            sites,
            lock_record: None,
            checks_scopes: false,
            has_widest_vectors: false,
            packs_small_lanes,
        }
    }

    pub fn may_fault(&self) -> bool {
        self.sites.has_unsafe_access
    }

    /// Few of its instructions [may fault](crate::x86_64::faults), so that is kept only where the program asks for it.
    pub fn gives_up_avx512(&self) -> bool {
        self.may_fault() && !self.has_widest_vectors
    }

    pub fn finish(self) -> Sites {
        self.sites
    }
}

/// All that lowering the function may call.
pub fn helpers(f: &Function, config: &Config) -> Vec<String> {
    let insts = Cfg::new(f).order.into_iter().flat_map(|block| &f[block].insts);
    let names: BTreeSet<_> = insts.flat_map(|&inst| helpers_for(&f[inst], config)).chain(["object".into()]).collect();
    names.into_iter().collect()
}

/// Where one does the whole job, it is first.
fn helpers_for(inst: &Inst, config: &Config) -> Vec<String> {
    let names: &[&str] = match inst.op {
        Op::Guard(_) => &["keep_apart"],
        Op::Poll => &["poll_is_clear"],
        Op::Count(_) | Op::CountClass(..) => &["counter_stripe", "count", "count_class", "count_class_of"],
        Op::Lock => &["try_lock"],
        Op::Unlock => &["unlock"],
        Op::New(_) => &["has_room", "new_instance"],
        Op::NewArray(_) | Op::NewUnfilled(_) => &["has_room_for_array", "new_array"],
        Op::InstanceOf(_) => &["instance_of_leaf", "instance_of_primary", "instance_of_secondary"],
        Op::HasClass(_) => &["has_class"],
        Op::Initialized(_) => &["initialized"],
        Op::UnboxVector(_) => &["load"],
        Op::ArrayLength => &["array_length"],
        Op::Caught => &["caught", "personality"],
        Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) if access.kind == Kind::Reference => {
            return vec![objects::access_helper(inst.op, access, config)];
        }
        Op::Fence(fence) => return vec![format!("fence.{fence}")],
        Op::Primitive(primitive) => return vec![format!("vm.{primitive}")],
        Op::Routine(routine) => return vec![format!("vm.{routine}")],
        Op::Scan(..) => return ArrayLoop::of(inst.op, inst.args.len()).iter().map(ArrayLoop::to_string).collect(),
        _ => &[],
    };
    names.iter().map(|&name| name.into()).collect()
}

impl<'ctx> Runtime<'ctx> for HotSpot<'ctx, '_> {
    fn begin(&mut self, cg: &mut Codegen<'ctx, '_>) -> Result<Vec<BasicValueEnum<'ctx>>> {
        let (f, context) = (cg.f, cg.context);
        cg.trust_profile();
        let types: Vec<_> = f[f.entry].params.iter().map(|&param| f[param].ty).collect();
        let order = convention::incoming(&types);
        let declared: Vec<_> =
            order.iter().map(|slot| cg.ty(slot.map_or(Type::Long, |index| types[index])).into()).collect();
        // It returns through a site, so to LLVM it has no result.
        let function =
            cg.module.add_function(&FUNCTION.to_string_lossy(), context.void_type().fn_type(&declared, false), None);
        function.set_call_conventions(convention::INCOMING);
        function.set_gc("statepoint-example");
        let frame_pointer = if self.config.keep_frame_pointer != 0 { "reserved" } else { "none" };
        let attributes = [
            ("frame-pointer", frame_pointer),
            ("no_callee_saved_registers", ""),
            ("no-realign-stack", ""),
            ("no-builtins", ""),
        ];
        for (key, value) in attributes {
            function.add_attribute(AttributeLoc::Function, context.create_string_attribute(key, value));
        }
        let flag = |name| context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
        function.add_attribute(AttributeLoc::Function, flag("noredzone"));
        cg.builder.position_at_end(context.append_basic_block(function, "b0"));

        let mut params: Vec<_> =
            order.iter().zip(function.get_param_iter()).filter_map(|(slot, param)| Some(((*slot)?, param))).collect();
        params.sort_by_key(|param| param.0);
        let has_receiver = !self.unit.is_osr && !self.unit.symbols.method(self.unit.root).is_static;
        if let Some(position) = order.iter().position(|&slot| slot == Some(0)).filter(|_| has_receiver) {
            function.add_attribute(AttributeLoc::Param(position as u32), flag("nonnull"));
        }

        let blocks = Cfg::new(f).order;
        for &value in blocks.iter().flat_map(|&block| &f[block].insts) {
            self.checks_scopes |= scopes::is_liveness_check(&f[value].op);
            let is_widest = f[value].ty.shape().is_some_and(|shape| shape.bits() == 512);
            self.has_widest_vectors |= is_widest && self.config.avx >= 3 && self.config.vector_api != 0;
            match f[value].op {
                Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => {
                    self.sites.has_unsafe_access |= access.place.may_fault()
                }
                Op::State(_) if self.lock_record.is_none() && !f.state(value).locks.is_empty() => {
                    let record = cg.builder.build_alloca(context.i64_type(), "lock_record")?;
                    let clear = cg.builder.build_store(record, cg.long(0))?;
                    clear.set_volatile(true).map_err(llvm_error)?;
                    self.lock_record = Some(record);
                }
                _ => {}
            }
        }
        Ok(params.into_iter().map(|param| param.1).collect())
    }

    fn object(&mut self, cg: &Codegen<'ctx, '_>, object: ObjectId) -> Result<BasicValueEnum<'ctx>> {
        cg.helper_value("object", &[objects::slot(cg, &format!("object.{}", object.0), false).into()])
    }

    fn array_base(&self, kind: Kind) -> u32 {
        self.config.array_layout(kind).0 as u32
    }

    fn reference_size(&self) -> u32 {
        1 << self.config.array_layout(Kind::Reference).1
    }

    fn instruction(&mut self, cg: &mut Codegen<'ctx, '_>, value: Value) -> Lowered<'ctx> {
        let (inst, state) = (&cg.f[value], cg.f.state_of(value));
        if inst.op == Op::Caught {
            cg.landing_pad(cg.module.get_function("personality").ok_or(Error::Unsupported("a personality".into()))?);
        }
        let args = cg.operands(self, &inst.args)?;
        match inst.op {
            Op::Call(call) => {
                let on_throw = cg.unwind.is_none().then_some(call.on_throw);
                self.call(
                    cg,
                    SiteKind::Call { method: call.method, dispatch: call.dispatch, on_throw },
                    &args,
                    inst.ty,
                    state,
                )
            }
            Op::Poll => self.slow_unless(cg, cg.helper_value("poll_is_clear", &[])?, SiteKind::Poll, &[], state),
            Op::Lock => {
                self.slow_unless(cg, cg.helper_value("try_lock", &args)?, SiteKind::Stub("lanner::lock"), &args, state)
            }
            Op::Primitive(Primitive::RegisterFinalizer) => {
                self.call(cg, SiteKind::Stub("lanner::register_finalizer"), &args, Type::Void, state)
            }
            Op::New(class) | Op::NewArray(class) => self.allocate(cg, class, &args, cg.long(0).into(), state),
            Op::NewUnfilled(class) => self.allocate(cg, class, &args[..1], args[1], state),
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => {
                self.reference_access(cg, inst.op, access, &args)
            }
            Op::UnboxVector(boxed) => self.unbox_vector(cg, boxed, inst.ty, args[0]),
            Op::Count(site) => self.count(cg, site, args[0]),
            Op::CountClass(site, class) => self.count(cg, site, objects::narrow_class(cg, class)),
            Op::InstanceOf(class) => self.instance_of(cg, class, args[0]),
            Op::HasClass(class) => cg.helper("has_class", &[args[0], objects::narrow_class(cg, class)]),
            Op::Initialized(class) => cg.helper("initialized", &[objects::class_pointer(cg, class)?]),
            Op::Fence(fence) if fence != Fence::Reachability => cg.helper(&helpers_for(inst, self.config)[0], &[]),
            op => cg.helper(
                helpers_for(inst, self.config).first().ok_or_else(|| Error::Unsupported(format!("{op:?}")))?,
                &args,
            ),
        }
    }

    fn keep_apart(&self, cg: &Codegen<'ctx, '_>, number: BasicValueEnum<'ctx>) -> Result<()> {
        cg.helper("keep_apart", &[number]).map(drop)
    }

    fn may_vectorize_faults(&self) -> bool {
        self.config.avx > 0 && !self.has_widest_vectors
    }

    fn packs_lanes(&self, shape: Shape) -> bool {
        let has_instructions = shape.lane_bits() >= 32 || self.packs_small_lanes;
        self.config.avx >= 3 && !self.gives_up_avx512() && has_instructions && (128..=512).contains(&shape.bits())
    }

    fn leave(&mut self, cg: &mut Codegen<'ctx, '_>, result: Option<BasicValueEnum<'ctx>>) -> Result<()> {
        self.leave_with(cg, SiteKind::Return, result)
    }

    fn throw(&mut self, cg: &mut Codegen<'ctx, '_>, exception: BasicValueEnum<'ctx>) -> Result<()> {
        self.leave_with(cg, SiteKind::Throw, Some(exception))
    }

    fn trap(&mut self, cg: &mut Codegen<'ctx, '_>, exit: Exit, state: Value) -> Result<()> {
        let frame = cg.f.state(state).frame;
        let name = self.unit.symbols.stable_name(frame.method);
        let speculation = lanner_profile::Speculation::new(&name, frame.bci, exit.reason).0;
        let known = &mut self.sites.speculations;
        let index = known.iter().position(|&other| other == speculation).unwrap_or(known.len());
        known.extend((index == known.len()).then_some(speculation));
        self.call(cg, SiteKind::Trap(exit, index), &[], Type::Void, Some(state))?;
        cg.builder.build_unreachable()?;
        Ok(())
    }
}
