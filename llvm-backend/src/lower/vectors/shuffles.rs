//! The operations that move values between lanes.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{Linkage, Module};
use inkwell::types::VectorType;
use inkwell::values::{BasicValueEnum, FunctionValue, UnnamedAddress, VectorValue};
use lanner_ir::{Cond, Shape};
use lanner_metadata::Kind;

use crate::Result;
use crate::lower::{Codegen, Runtime};

const PERMUTE: &str = "permute.";
/// A table with a row for each mask of this many lanes has 2 kB.
const MAX_TABLE_LANES: u8 = 8;

/// Which way the lanes go that a mask has set.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Packing {
    Compress,
    Expand,
}

impl<'ctx> Codegen<'ctx, '_> {
    /// An index past the last lane gives zero.
    pub(super) fn shuffle(
        &self,
        vector: VectorValue<'ctx>,
        indices: impl Iterator<Item = u32>,
    ) -> Result<VectorValue<'ctx>> {
        let ty = vector.get_type();
        let indices: Vec<_> = indices.map(|index| self.int(index.min(ty.get_size()) as i32)).collect();
        Ok(self.builder.build_shuffle_vector(vector, ty.const_zero(), VectorType::const_vector(&indices), "")?)
    }

    pub(super) fn resize(&self, vector: VectorValue<'ctx>, lanes: u32) -> Result<VectorValue<'ctx>> {
        if vector.get_type().get_size() == lanes { Ok(vector) } else { self.shuffle(vector, 0..lanes) }
    }

    /// It stays a call until [`define_permutes`].
    pub(super) fn permute(
        &self,
        shape: Shape,
        vector: VectorValue<'ctx>,
        indices: VectorValue<'ctx>,
    ) -> Result<VectorValue<'ctx>> {
        let name = format!("{PERMUTE}{shape}");
        let function = self.module.get_function(&name).unwrap_or_else(|| {
            let signature = vector.get_type().fn_type(&[vector.get_type().into(), indices.get_type().into()], false);
            self.module.add_function(&name, signature, None)
        });
        let last = self.splat_number(shape.integral(), i64::from(shape.lanes) - 1);
        let indices = self.builder.build_and(indices, last, "")?;
        self.result_of_pure_call(self.builder.build_call(function, &[vector.into(), indices.into()], "")?)
    }

    pub(super) fn compress(
        &self,
        runtime: &dyn Runtime<'ctx>,
        shape: Shape,
        vector: VectorValue<'ctx>,
        mask: VectorValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let (b, zeros) = (&self.builder, vector.get_type().const_zero());
        // Without the instruction, LLVM goes lane by lane through the stack, and fails on some shapes.
        if runtime.packs_lanes(shape) {
            return self.overloaded("llvm.experimental.vector.compress", &[vector.into(), mask.into(), zeros.into()]);
        }
        if shape.lanes <= MAX_TABLE_LANES {
            return self.pack_by_table(Packing::Compress, shape, vector, mask);
        }
        // Each half is compressed by itself, and the upper one then moves down over the zeros of the lower.
        let (half, lanes, integers) =
            (Shape { lanes: shape.lanes / 2, ..shape }, u32::from(shape.lanes), shape.integral());
        let compress_half = |first: u32| -> Result<VectorValue<'ctx>> {
            let part = |whole| self.shuffle(whole, first..first + lanes / 2);
            Ok(self.compress(runtime, half, part(vector)?, part(mask)?)?.into_vector_value())
        };
        let (lower, upper) = (self.resize(compress_half(0)?, lanes)?, self.resize(compress_half(lanes / 2)?, lanes)?);
        let count = self.overloaded("llvm.ctpop", &[self.mask_bits(self.shuffle(mask, 0..lanes / 2)?)?.into()])?;
        let counts = self.splat(integers, self.narrow_to_lane(integers, count)?)?;
        let numbers: Vec<_> = (0..lanes).map(|lane| self.long(lane.into()).into()).collect();
        let sources = b.build_int_sub(self.pack(integers, &numbers)?, counts, "")?;
        let is_lower = self.compare_lanes(Cond::Lt, integers, sources, self.splat_number(integers, 0))?;
        Ok(b.build_select(is_lower, lower, self.permute(shape, upper, sources)?, "")?)
    }

    pub(super) fn expand(
        &self,
        runtime: &dyn Runtime<'ctx>,
        shape: Shape,
        vector: VectorValue<'ctx>,
        mask: VectorValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let (b, zeros) = (&self.builder, vector.get_type().const_zero());
        if runtime.packs_lanes(shape) {
            return self.overloaded("llvm.x86.avx512.mask.expand", &[vector.into(), zeros.into(), mask.into()]);
        }
        if shape.lanes <= MAX_TABLE_LANES {
            return self.pack_by_table(Packing::Expand, shape, vector, mask);
        }
        // A lane's source is the number of lanes that are set below it. Each step doubles how far that sum reaches.
        let (lanes, ones) =
            (u32::from(shape.lanes), b.build_int_z_extend(mask, self.vector_type(shape.integral()), "")?);
        let mut sums = ones;
        for distance in (0..lanes.ilog2()).map(|step| 1 << step) {
            let below = self.shuffle(sums, (0..lanes).map(|lane| lane.wrapping_sub(distance)))?;
            sums = b.build_int_add(sums, below, "")?;
        }
        let moved = self.permute(shape, vector, b.build_int_sub(sums, ones, "")?)?;
        Ok(b.build_select(mask, moved, zeros, "")?)
    }

    fn pack_by_table(
        &self,
        packing: Packing,
        shape: Shape,
        vector: VectorValue<'ctx>,
        mask: VectorValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let (b, row_type) = (&self.builder, self.vector_type(shape.with(Kind::Byte)));
        let name = format!("{packing:?}.{}", shape.lanes);
        let table = self.symbol(&name, || {
            let bytes: Vec<u8> = (0..1 << shape.lanes).flat_map(|mask| sources(packing, shape.lanes, mask)).collect();
            let contents = self.context.const_string(&bytes, false);
            let table = self.module.add_global(contents.get_type(), None, &name);
            table.set_initializer(&contents);
            table.set_constant(true);
            table.set_linkage(Linkage::Private);
            table.set_unnamed_address(UnnamedAddress::Global);
            table.set_alignment(MAX_TABLE_LANES.into());
            table
        });
        // SAFETY: inkwell asks that the indices fit the type, and this is one index into a sized type.
        let row = unsafe { b.build_in_bounds_gep(row_type, table, &[self.mask_bits(mask)?], "")? };
        let (integers, row) = (shape.integral(), b.build_load(row_type, row, "")?.into_vector_value());
        let indices = b.build_int_s_extend_or_bit_cast(row, self.vector_type(integers), "")?;
        let is_empty = self.compare_lanes(Cond::Lt, integers, indices, self.splat_number(integers, 0))?;
        Ok(b.build_select(is_empty, vector.get_type().const_zero(), self.permute(shape, vector, indices)?, "")?)
    }
}

/// For each lane, the one that it is taken from, or -1 if it becomes zero.
fn sources(packing: Packing, lanes: u8, mask: u32) -> Vec<u8> {
    let mut row = vec![u8::MAX; lanes.into()];
    for (lane, rank) in (0..lanes).filter(|&lane| mask >> lane & 1 != 0).zip(0..) {
        let (to, from) = if packing == Packing::Compress { (rank, lane) } else { (lane, rank) };
        row[usize::from(to)] = from;
    }
    row
}

/// Gives each permute its body, to be inlined once LLVM has optimized.
///
/// LLVM's IR has no shuffle by variable indices. Its code generator finds one in a row of extractions and insertions,
/// but only if they are all in one block, and the optimizer would hoist some of them out of a loop.
pub fn define_permutes(module: &Module) -> Result<()> {
    let is_permute = |function: &FunctionValue| function.get_name().to_bytes().starts_with(PERMUTE.as_bytes());
    let context = module.get_context();
    for function in module.get_functions().filter(is_permute) {
        function.set_linkage(Linkage::Internal);
        let inline = context.create_enum_attribute(Attribute::get_named_enum_kind_id("alwaysinline"), 0);
        function.add_attribute(AttributeLoc::Function, inline);

        let b = context.create_builder();
        b.position_at_end(context.append_basic_block(function, ""));
        let params = function.get_params();
        let (vector, indices) = (params[0].into_vector_value(), params[1].into_vector_value());
        let mut result = vector.get_type().get_poison();
        for lane in 0..vector.get_type().get_size() {
            let lane = context.i32_type().const_int(lane.into(), false);
            let index = b.build_extract_element(indices, lane, "")?.into_int_value();
            result = b.build_insert_element(result, b.build_extract_element(vector, index, "")?, lane, "")?;
        }
        b.build_return(Some(&result))?;
    }
    Ok(())
}
