//! What each instruction needs of a frame, and does to it.

use lanner_metadata::bytecode::Instruction;
use lanner_metadata::bytecode::Opcode::*;
use lanner_metadata::{Constant, Kind};

use super::Verifier;
use super::frame::Slot::{self, *};
use super::frame::{Checked, Frame};
use crate::class::ClassError;
use crate::descriptor::{newarray_class, split_method};
use crate::pool::Entry;

impl Verifier<'_> {
    /// The instruction's local, if it has one, is within the frame.
    pub(super) fn step(&mut self, instruction: &Instruction, frame: &mut Frame) -> Checked {
        let local = usize::from(instruction.local);
        match instruction.opcode {
            NOP | GOTO | GOTO_W => Ok(()),
            ACONST_NULL => frame.push(Null),
            ICONST_M1 | ICONST_0 | ICONST_1 | ICONST_2 | ICONST_3 | ICONST_4 | ICONST_5 => frame.push(Int),
            BIPUSH | SIPUSH => frame.push(Int),
            LCONST_0 | LCONST_1 => frame.push(Long),
            FCONST_0 | FCONST_1 | FCONST_2 => frame.push(Float),
            DCONST_0 | DCONST_1 => frame.push(Double),
            LDC | LDC_W | LDC2_W => frame.push(self.constant(instruction)?),

            ILOAD | ILOAD_0 | ILOAD_1 | ILOAD_2 | ILOAD_3 => load(frame, Int, local),
            LLOAD | LLOAD_0 | LLOAD_1 | LLOAD_2 | LLOAD_3 => load(frame, Long, local),
            FLOAD | FLOAD_0 | FLOAD_1 | FLOAD_2 | FLOAD_3 => load(frame, Float, local),
            DLOAD | DLOAD_0 | DLOAD_1 | DLOAD_2 | DLOAD_3 => load(frame, Double, local),
            ALOAD | ALOAD_0 | ALOAD_1 | ALOAD_2 | ALOAD_3 => load(frame, Slot::OBJECT, local),
            ISTORE | ISTORE_0 | ISTORE_1 | ISTORE_2 | ISTORE_3 => store(frame, Int, local),
            LSTORE | LSTORE_0 | LSTORE_1 | LSTORE_2 | LSTORE_3 => store(frame, Long, local),
            FSTORE | FSTORE_0 | FSTORE_1 | FSTORE_2 | FSTORE_3 => store(frame, Float, local),
            DSTORE | DSTORE_0 | DSTORE_1 | DSTORE_2 | DSTORE_3 => store(frame, Double, local),
            ASTORE | ASTORE_0 | ASTORE_1 | ASTORE_2 | ASTORE_3 => store(frame, Slot::OBJECT, local),
            IINC => read_local(frame, Int, local).map(drop),

            IALOAD => load_element(frame, Kind::Int),
            LALOAD => load_element(frame, Kind::Long),
            FALOAD => load_element(frame, Kind::Float),
            DALOAD => load_element(frame, Kind::Double),
            AALOAD => load_element(frame, Kind::Reference),
            BALOAD => load_element(frame, Kind::Byte),
            CALOAD => load_element(frame, Kind::Char),
            SALOAD => load_element(frame, Kind::Short),
            IASTORE => store_element(frame, Kind::Int),
            LASTORE => store_element(frame, Kind::Long),
            FASTORE => store_element(frame, Kind::Float),
            DASTORE => store_element(frame, Kind::Double),
            AASTORE => store_element(frame, Kind::Reference),
            BASTORE => store_element(frame, Kind::Byte),
            CASTORE => store_element(frame, Kind::Char),
            SASTORE => store_element(frame, Kind::Short),

            POP => frame.take(1).map(drop),
            POP2 => frame.take(2).map(drop),
            DUP => duplicate(frame, 1, 0),
            DUP_X1 => duplicate(frame, 1, 1),
            DUP_X2 => duplicate(frame, 1, 2),
            DUP2 => duplicate(frame, 2, 0),
            DUP2_X1 => duplicate(frame, 2, 1),
            DUP2_X2 => duplicate(frame, 2, 2),
            SWAP => {
                let top = frame.take(1)?;
                let below = frame.take(1)?;
                frame.extend(&[top, below].concat())
            }

            IADD | ISUB | IMUL | IDIV | IREM | IAND | IOR | IXOR => frame.apply(&[Int, Int], Some(Int)),
            LADD | LSUB | LMUL | LDIV | LREM | LAND | LOR | LXOR => frame.apply(&[Long, Long], Some(Long)),
            FADD | FSUB | FMUL | FDIV | FREM => frame.apply(&[Float, Float], Some(Float)),
            DADD | DSUB | DMUL | DDIV | DREM => frame.apply(&[Double, Double], Some(Double)),
            ISHL | ISHR | IUSHR => frame.apply(&[Int, Int], Some(Int)),
            LSHL | LSHR | LUSHR => frame.apply(&[Long, Int], Some(Long)),
            INEG | I2B | I2C | I2S => frame.apply(&[Int], Some(Int)),
            LNEG => frame.apply(&[Long], Some(Long)),
            FNEG => frame.apply(&[Float], Some(Float)),
            DNEG => frame.apply(&[Double], Some(Double)),
            I2L => frame.apply(&[Int], Some(Long)),
            I2F => frame.apply(&[Int], Some(Float)),
            I2D => frame.apply(&[Int], Some(Double)),
            L2I => frame.apply(&[Long], Some(Int)),
            L2F => frame.apply(&[Long], Some(Float)),
            L2D => frame.apply(&[Long], Some(Double)),
            F2I => frame.apply(&[Float], Some(Int)),
            F2L => frame.apply(&[Float], Some(Long)),
            F2D => frame.apply(&[Float], Some(Double)),
            D2I => frame.apply(&[Double], Some(Int)),
            D2L => frame.apply(&[Double], Some(Long)),
            D2F => frame.apply(&[Double], Some(Float)),
            LCMP => frame.apply(&[Long, Long], Some(Int)),
            FCMPL | FCMPG => frame.apply(&[Float, Float], Some(Int)),
            DCMPL | DCMPG => frame.apply(&[Double, Double], Some(Int)),

            IFEQ | IFNE | IFLT | IFGE | IFGT | IFLE | TABLESWITCH | LOOKUPSWITCH => frame.apply(&[Int], None),
            IF_ICMPEQ | IF_ICMPNE | IF_ICMPLT | IF_ICMPGE | IF_ICMPGT | IF_ICMPLE => frame.apply(&[Int, Int], None),
            IF_ACMPEQ | IF_ACMPNE => {
                pop_pointer(frame)?;
                pop_pointer(frame)
            }
            IFNULL | IFNONNULL | MONITORENTER | MONITOREXIT => pop_pointer(frame),
            IRETURN => self.leave(frame, Some(Int)),
            LRETURN => self.leave(frame, Some(Long)),
            FRETURN => self.leave(frame, Some(Float)),
            DRETURN => self.leave(frame, Some(Double)),
            ARETURN => self.leave(frame, Some(Slot::OBJECT)),
            RETURN => self.leave(frame, None),
            ATHROW => frame.apply(&[Slot::INSTANCE], None),

            NEWARRAY => {
                let class = newarray_class(instruction).ok_or("there is no such element type")?;
                frame.apply(&[Int], Some(Slot::of(class)))
            }
            ARRAYLENGTH => {
                frame.pop_if("an array", |top| matches!(top, Null | Reference(1.., _)))?;
                frame.push(Int)
            }
            GETSTATIC | PUTSTATIC | GETFIELD | PUTFIELD => self.member(instruction, frame),
            INVOKEVIRTUAL | INVOKESPECIAL | INVOKESTATIC | INVOKEINTERFACE | INVOKEDYNAMIC => {
                self.member(instruction, frame)
            }
            NEW | ANEWARRAY | MULTIANEWARRAY | CHECKCAST | INSTANCEOF => self.with_class(instruction, frame),

            // Methods with subroutines do not get this far, and the decoder takes `wide` as a prefix.
            JSR | JSR_W | RET | WIDE => Err("it is not allowed here".into()),
        }
    }

    /// `returned` is the type that the opcode names.
    fn leave(&mut self, frame: &mut Frame, returned: Option<Slot>) -> Checked {
        let declared = match split_method(&self.method.descriptor) {
            None | Some((_, "V")) => None,
            Some((_, result)) => Some(Slot::of(result)),
        };
        if declared.map(|slot| if slot.is_pointer() { Slot::OBJECT } else { slot }) != returned {
            return Err("the method declares another result".into());
        }
        if frame.locals.contains(&UnbuiltThis) {
            return Err("the constructor has not called another".into());
        }
        *self.work += self.method.descriptor.len();
        frame.apply(declared.as_slice(), None)
    }

    fn constant(&mut self, instruction: &Instruction) -> Checked<Slot> {
        let pool = &self.class.pool;
        let slot = match pool.entry(instruction.pool_index).map_err(reason)? {
            Entry::Number(Constant::Int(_)) => Int,
            Entry::Number(Constant::Long(_)) => Long,
            Entry::Number(Constant::Float(_)) => Float,
            Entry::Number(_) => Double,
            Entry::String(_) | Entry::Class(_) | Entry::MethodHandle | Entry::MethodType => Slot::INSTANCE,
            _ => {
                let descriptor = pool.reference(instruction).map_err(reason)?.descriptor;
                *self.work += descriptor.len();
                Slot::of(descriptor)
            }
        };
        if (slot.size() == 2) != (instruction.opcode == LDC2_W) {
            return Err(format!("it cannot load a {slot}"));
        }
        Ok(slot)
    }

    /// A field access counts as a call of a getter or setter.
    fn member(&mut self, instruction: &Instruction, frame: &mut Frame) -> Checked {
        let opcode = instruction.opcode;
        let member = self.class.pool.reference(instruction).map_err(reason)?;
        *self.work += member.class.len() + member.descriptor.len();
        let has_receiver = !matches!(opcode, GETSTATIC | PUTSTATIC | INVOKESTATIC | INVOKEDYNAMIC);
        let (parameters, result) = split_method(member.descriptor).unwrap_or_else(|| match opcode {
            PUTSTATIC | PUTFIELD => (vec![member.descriptor], "V"),
            _ => (Vec::new(), member.descriptor),
        });
        frame.apply(&parameters.into_iter().map(Slot::of).collect::<Vec<_>>(), None)?;
        if opcode.is_invoke() && member.name.starts_with('<') {
            if (opcode, member.name, result) != (INVOKESPECIAL, "<init>", "V") {
                return Err(format!("it cannot call {}", member.name));
            }
            let object = frame.pop_if("a new object", |top| matches!(top, Unbuilt(_) | UnbuiltThis))?;
            frame.replace(object, Slot::INSTANCE);
        } else if has_receiver {
            // A constructor may set its own class's fields before it calls another.
            let is_early =
                opcode == PUTFIELD && member.class == self.class.name && frame.clone().pop(UnbuiltThis).is_ok();
            frame.pop(if is_early { UnbuiltThis } else { Slot::of_class(member.class) })?;
        }
        if result == "V" { Ok(()) } else { frame.push(Slot::of(result)) }
    }

    fn with_class(&mut self, instruction: &Instruction, frame: &mut Frame) -> Checked {
        let name = self.class.pool.class(instruction.pool_index).map_err(reason)?;
        *self.work += name.len();
        match (instruction.opcode, Slot::of_class(name)) {
            (NEW, Reference(0, _)) => {
                let object = Unbuilt(instruction.bci as u16);
                frame.replace(object, Unusable);
                frame.push(object)
            }
            (ANEWARRAY, Reference(dimensions, letter)) if dimensions < u8::MAX => {
                frame.apply(&[Int], Some(Reference(dimensions + 1, letter)))
            }
            (MULTIANEWARRAY, class @ Reference(dimensions, _))
                if (1..=dimensions.into()).contains(&instruction.immediate) =>
            {
                frame.apply(&vec![Int; instruction.immediate as usize], Some(class))
            }
            (CHECKCAST, class) => frame.apply(&[Slot::OBJECT], Some(class)),
            (INSTANCEOF, _) => frame.apply(&[Slot::OBJECT], Some(Int)),
            _ => Err(format!("it cannot make a {name}")),
        }
    }
}

fn reason(error: ClassError) -> String {
    if let ClassError::Malformed(why) = error { why } else { error.to_string() }
}

/// `aload` and `astore` also move objects that are not constructed yet.
fn can_move(wanted: Slot, held: Slot) -> bool {
    if wanted == Slot::OBJECT { held.is_pointer() } else { held == wanted }
}

fn read_local(frame: &Frame, wanted: Slot, local: usize) -> Checked<Slot> {
    let held = frame.locals[local];
    if !can_move(wanted, held) {
        return Err(format!("it needs {wanted}, and local {local} has {held}"));
    }
    Ok(held)
}

fn load(frame: &mut Frame, wanted: Slot, local: usize) -> Checked {
    frame.push(read_local(frame, wanted, local)?)
}

fn store(frame: &mut Frame, wanted: Slot, local: usize) -> Checked {
    let value = frame.pop_if(wanted, |top| can_move(wanted, top))?;
    frame.store(local, value);
    Ok(())
}

fn pop_pointer(frame: &mut Frame) -> Checked {
    frame.pop_if(Slot::OBJECT, Slot::is_pointer).map(drop)
}

/// Copies the top `copied_slots` to below the `skipped_slots` under them.
fn duplicate(frame: &mut Frame, copied_slots: usize, skipped_slots: usize) -> Checked {
    let copied = frame.take(copied_slots)?;
    let skipped = frame.take(skipped_slots)?;
    frame.extend(&[&copied[..], &skipped, &copied].concat())
}

fn load_element(frame: &mut Frame, kind: Kind) -> Checked {
    let element = pop_index_and_array(frame, kind)?;
    frame.push(element)
}

fn store_element(frame: &mut Frame, kind: Kind) -> Checked {
    frame.pop(on_stack(kind))?;
    pop_index_and_array(frame, kind).map(drop)
}

/// Returns the type of the array's elements.
fn pop_index_and_array(frame: &mut Frame, kind: Kind) -> Checked<Slot> {
    frame.pop(Int)?;
    let wanted = Slot::of(kind.array_descriptor());
    if kind == Kind::Reference {
        return Ok(match frame.pop(wanted)? {
            Reference(dimensions, letter) => Reference(dimensions - 1, letter),
            null => null,
        });
    }
    // `baload` and `bastore` also serve arrays of booleans.
    let is_booleans = |array| kind == Kind::Byte && array == Slot::of(Kind::Boolean.array_descriptor());
    frame.pop_if(wanted, |array| array == Null || array == wanted || is_booleans(array))?;
    Ok(on_stack(kind))
}

fn on_stack(kind: Kind) -> Slot {
    match kind {
        Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Int,
        Kind::Long => Long,
        Kind::Float => Float,
        Kind::Double => Double,
        Kind::Reference => Slot::OBJECT,
    }
}
