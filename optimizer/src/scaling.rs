//! Tests that the pipeline's work grows in proportion to the function.
//!
//! The measure is the bytes that it allocates, which no load on the machine changes. It shows a table or a copy of the
//! whole function that is made for each loop, block or object. It does not show a scan that allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt::Write;

use lanner_frontend::intrinsics::Support;
use lanner_ir::{Function, Op, text};
use lanner_metadata::{Class, ClassId, Metadata, MethodId, Question, Reply, Request, Vm};

use crate::{Context, Switches, optimize, samples};

/// The larger function of each test has this many times the pieces of the smaller.
const GROWTH: usize = 64;
/// Tables grow by doubling, so proportional work does not allocate exactly in proportion.
const MAX_EXCESS: f64 = 1.5;

thread_local! {
    static ALLOCATED_BYTES: Cell<usize> = const { Cell::new(0) };
}

struct CountingAllocator;

// SAFETY: `System` does all the allocating. The counter has no destructor and allocates nothing, so it cannot fail.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED_BYTES.set(ALLOCATED_BYTES.get() + layout.size());
        // SAFETY: The caller keeps the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: The caller passes what `alloc` got from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

struct SilentVm;

impl Vm for SilentVm {
    fn ask(&mut self, _: &Question) -> Reply {
        Reply::unknown()
    }
}

/// Runs the pipeline, and returns the bytes that it allocated. `c3` is an ordinary class.
fn cost_of_optimizing(f: &mut Function) -> usize {
    let mut symbols = samples::symbols();
    let superclass = Some(ClassId(0));
    symbols.classes.push(Class { name: "Cell".into(), superclass, instance_size: Some(16), ..Class::default() });
    let request = Request { method: MethodId(0), osr_bci: None, failed_speculations: Vec::new(), missed_handlers: 0 };
    let mut vm = SilentVm;
    let mut meta = Metadata::new(&mut vm, request, symbols);
    let support = Support::default();
    let switches = Switches::default();
    let mut cx = Context::new(&mut meta, &support, &switches, &|_| true);
    let before = ALLOCATED_BYTES.get();
    optimize(f, &mut cx, |_, _, _| {}).unwrap();
    ALLOCATED_BYTES.get() - before
}

/// A function of `count` copies of `piece`. In it, `#` stands for the copy's number and `$` for the next one's. Each
/// starts in `b#0` with an int in `v#0`, and passes an int to `b$0`. `v0` is an int array, and `v1` an int.
fn repeat(piece: &str, count: usize) -> Function {
    let mut source = String::from("b0(v0: ref, v1: int):\n jump b10(v1)\n");
    for number in 1..=count {
        let piece = piece.replace('#', &number.to_string()).replace('$', &(number + 1).to_string());
        writeln!(source, "b{number}0(v{number}0: int):\n{piece}").unwrap();
    }
    writeln!(source, "b{0}0(v{0}0: int):\n return v{0}0", count + 1).unwrap();
    text::parse(&source).unwrap()
}

/// Returns the operations of the larger function after the pipeline, so that a test can see that the passes did work.
fn assert_proportional(piece: &str) -> Vec<Op> {
    const SMALL_COUNT: usize = 64;
    let small_bytes = cost_of_optimizing(&mut repeat(piece, SMALL_COUNT));
    let mut large = repeat(piece, SMALL_COUNT * GROWTH);
    let ratio = cost_of_optimizing(&mut large) as f64 / small_bytes as f64;
    assert!(ratio <= MAX_EXCESS * GROWTH as f64, "{GROWTH} times the code costs {ratio:.1} times as much");
    large.cfg().order.iter().flat_map(|&block| &large[block].insts).map(|&value| large[value].op).collect()
}

#[test]
fn many_loops_cost_in_proportion() {
    let ops = assert_proportional(
        "jump b#1(0, v#0)
         b#1(v#1: int, v#2: int):
         v#3 = state state<m0 0 at 2 0> _, v#1, v#2
         poll v#3
         v#4 = bool lt v#1, v#0
         branch v#4, b#2 @0.990, b$0(v#2) @0.010
         b#2:
         v#5 = int array_length v0
         v#6 = bool below v#1, v#5
         guard<bounds_check> v#6, v#3
         v#7 = int load<int element> v0, v#1
         v#8 = int add v#2, v#7
         v#9 = int add v#1, 1
         jump b#1(v#9, v#8)",
    );
    assert!(!ops.contains(&Op::Poll));
    assert_eq!(ops.iter().filter(|&&op| op == Op::ArrayLength).count(), 1);
}

#[test]
fn many_objects_in_straight_code_cost_in_proportion() {
    let ops = assert_proportional(
        "v#1 = state state<m0 0 at 1 0> _, v#0
         v#2 = ref new<c3> v#1
         store<int field c3 12 mutable> v#2, v#0
         v#3 = state state<m0 4 at 1 0> _, v#2
         v#4 = bool ne v#0, #
         guard<unreached> v#4, v#3
         v#5 = int mul v#0, v1
         jump b$0(v#5)",
    );
    assert!(!ops.contains(&Op::New(ClassId(3))));
}

#[test]
fn many_objects_across_merges_cost_in_proportion() {
    let ops = assert_proportional(
        "v#1 = state state<m0 0 at 1 0> _, v#0
         v#2 = ref new<c3> v#1
         v#3 = bool lt v#0, v1
         branch v#3, b#1, b#2
         b#1:
         store<int field c3 12 mutable> v#2, v#0
         jump b#2
         b#2:
         v#4 = int load<int field c3 12 mutable> v#2
         jump b$0(v#4)",
    );
    assert!(!ops.contains(&Op::New(ClassId(3))));
}
