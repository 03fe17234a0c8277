//! Runs a kernel in this process, through the same C function that other callers use.

use crate::lower::c_parameter;
use crate::shape::Shape;
use crate::template::Macro;
use crate::{Error, Kernel, Result, values};

/// Room for the deepest recursion that a kernel allows. Only what is used costs memory.
const STACK_BYTES: usize = 1 << 30;

pub struct Outcome {
    /// The result as Java prints it, if there is one; or the class of the exception.
    pub result: std::result::Result<Option<String>, String>,
    /// The array arguments afterwards.
    pub arrays: Vec<String>,
}

/// One parameter: a primitive's bits, or an array's address and length. This machine is little-endian.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Slot(u64, i32);

impl Kernel {
    /// `lanner.exec(slots)` calls the kernel with them. The last is for the result.
    fn adapter(&self) -> String {
        let mut load_arguments = String::new();
        let mut arguments = Vec::new();
        for (n, &shape) in self.parameters.iter().enumerate() {
            load_arguments += &if shape.is_array {
                Macro::LoadArray.expand(&[("n", &n)])
            } else {
                Macro::LoadPrimitive.expand(&[("n", &n), ("type", &shape.of.llvm)])
            };
            arguments.push(c_parameter(shape, n));
        }
        if self.result.is_some() {
            arguments.push("ptr %result_slot".into());
        }
        Macro::Exec.expand(&[
            ("load_arguments", &load_arguments),
            ("parameter_count", &self.parameters.len()),
            ("symbol", &self.symbol),
            ("arguments", &arguments.join(", ")),
        ])
    }

    /// `ready` is called between linking and running.
    pub fn exec(&self, words: &[String], ready: impl FnOnce()) -> Result<Outcome> {
        if words.len() != self.parameters.len() {
            let types = self.parameters.iter().map(|shape| shape.java()).collect::<Vec<_>>().join(", ");
            let (name, count, given) = (self.name(), self.parameters.len(), words.len());
            let plural = if count == 1 { "" } else { "s" };
            return Err(Error::Refused(format!("{name}({types}) takes {count} argument{plural}, and got {given}")));
        }
        let (mut slots, mut storage) = (Vec::new(), Vec::new());
        for (n, (word, shape)) in words.iter().zip(&self.parameters).enumerate() {
            let bad = |why| Error::Refused(format!("argument {} of {}: {why}", n + 1, self.name()));
            if !shape.is_array {
                slots.push(Slot(values::parse(shape.of, word).map_err(bad)?, 0));
            } else if let Some(elements) = values::parse_array(shape.of, word).map_err(bad)? {
                let bytes: Vec<_> =
                    elements.iter().flat_map(|element| element.to_le_bytes().into_iter().take(shape.of.size)).collect();
                // In words for their alignment, and one more so that no two arrays have the same address.
                let mut memory: Vec<_> = bytes.chunks(8).map(word_of).chain([0]).collect();
                slots.push(Slot(memory.as_mut_ptr() as u64, elements.len() as i32));
                storage.push(memory);
            } else {
                slots.push(Slot::default());
            }
        }
        slots.push(Slot::default());
        let status = self.with_module(&self.adapter(), |module, _| {
            let run = |address| {
                ready();
                call(address, &mut slots)
            };
            lanner_orc_runtime::with_linked(&self.target.machine, module, c"lanner.exec", run)?
        })?;
        // SAFETY: an array's slot is null, or describes memory in `storage` or the copy that the kernel returned.
        let show = |(&shape, &slot): (&Shape, &Slot)| unsafe { show(shape, slot) };
        let arrays = self.parameters.iter().zip(&slots).filter(|pair| pair.0.is_array).map(show).collect();
        if status != 0 {
            return Ok(Outcome { result: Err(self.exceptions()[&status].into()), arrays });
        }
        let out = slots[slots.len() - 1];
        let result = self.result.map(|shape| show((&shape, &out)));
        if self.result.is_some_and(|shape| shape.is_array) {
            // SAFETY: the kernel got it from `calloc`, and nothing else refers to it.
            unsafe { libc::free(out.0 as *mut _) };
        }
        Ok(Outcome { result: Ok(result), arrays })
    }
}

fn call(address: usize, slots: &mut [Slot]) -> Result<i32> {
    // SAFETY: it is the adapter, which is linked while this runs, and the slots are those of its parameters.
    let run = || unsafe { std::mem::transmute::<usize, extern "C" fn(*mut Slot) -> i32>(address)(slots.as_mut_ptr()) };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run);
        let thread =
            thread.map_err(|error| Error::Refused(format!("cannot start a thread for the kernel: {error}")))?;
        thread.join().map_err(|_| Error::Bug("the kernel's thread failed".into()))
    })
}

fn word_of(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// # Safety
/// For an array, the slot is null or describes live memory.
unsafe fn show(shape: Shape, Slot(bits, length): Slot) -> String {
    match (shape.is_array, bits) {
        (false, _) => values::show(shape.of, bits),
        (true, 0) => "null".into(),
        (true, _) => {
            // SAFETY: the caller vouches for it.
            let bytes = unsafe { std::slice::from_raw_parts(bits as *const u8, length as usize * shape.of.size) };
            let elements: Vec<_> =
                bytes.chunks(shape.of.size).map(|element| values::show(shape.of, word_of(element))).collect();
            format!("[{}]", elements.join(", "))
        }
    }
}
