use super::Opcode::*;
use super::*;

fn code(opcode: Opcode, operands: &[u8]) -> Vec<u8> {
    [&[opcode as u8], operands].concat()
}

fn wide(opcode: Opcode, operands: &[u8]) -> Vec<u8> {
    code(WIDE, &code(opcode, operands))
}

/// A switch at `bci`, behind that many `nop`s. Its padding is not zero, as old class files allow.
fn switch(bci: usize, opcode: Opcode, operands: &[i32]) -> Vec<u8> {
    let mut bytes = vec![NOP as u8; bci];
    bytes.push(opcode as u8);
    bytes.resize(bytes.len().next_multiple_of(4), 0xff);
    bytes.extend(operands.iter().flat_map(|operand| operand.to_be_bytes()));
    bytes
}

#[track_caller]
fn last(bytes: &[u8]) -> Instruction {
    let instruction = decode(bytes).unwrap().pop().unwrap();
    assert_eq!(instruction.next_bci as usize, bytes.len());
    instruction
}

#[track_caller]
fn defect(bytes: &[u8]) -> Defect {
    decode(bytes).unwrap_err().defect
}

#[test]
fn opcodes_print_as_their_mnemonics() {
    for (byte, mnemonic) in [(2, "iconst_m1"), (26, "iload_0"), (94, "dup2_x2"), (133, "i2l"), (201, "jsr_w")] {
        assert_eq!(Opcode::from_repr(byte).unwrap().to_string(), mnemonic);
    }
}

#[test]
fn constants_are_signed_and_indices_are_not() {
    assert_eq!(last(&code(BIPUSH, &[0xff])).immediate, -1);
    assert_eq!(last(&code(SIPUSH, &[0x80, 0])).immediate, -32768);
    assert_eq!(last(&code(ILOAD, &[0xff])).local, 255);
    assert_eq!(last(&code(LDC, &[0xff])).pool_index, 255);
    assert_eq!(last(&code(GETFIELD, &[0xff, 0xfe])).pool_index, 65534);
    assert_eq!(last(&code(INVOKEINTERFACE, &[1, 2, 3, 0])).pool_index, 258);
    let allocation = last(&code(MULTIANEWARRAY, &[1, 2, 200]));
    assert_eq!((allocation.pool_index, allocation.immediate), (258, 200));
    let increment = last(&code(IINC, &[0xff, 0xfe]));
    assert_eq!((increment.local, increment.immediate), (255, -2));
}

#[test]
fn short_forms_name_their_locals() {
    for opcode in (0..=u8::MAX).filter_map(Opcode::from_repr) {
        let mnemonic = opcode.to_string();
        if let Some((_, digit)) = mnemonic.split_once("load_").or(mnemonic.split_once("store_")) {
            assert_eq!(last(&code(opcode, &[])).local.to_string(), digit);
            assert_eq!(opcode.local_slots(), if mnemonic.starts_with(['l', 'd']) { 2 } else { 1 });
        }
    }
}

#[test]
fn wide_is_part_of_the_instruction_that_it_widens() {
    let store = last(&wide(DSTORE, &[1, 0]));
    assert_eq!((store.bci, store.opcode, store.local), (0, DSTORE, 256));
    let increment = last(&wide(IINC, &[0xff, 0xff, 0xfe, 0]));
    assert_eq!((increment.local, increment.immediate), (65535, -512));
    assert_eq!(last(&wide(RET, &[0, 7])).local, 7);
}

#[test]
fn only_instructions_with_a_locals_index_can_be_wide() {
    for opcode in [NOP, ILOAD_0, BIPUSH, LDC, GOTO, WIDE] {
        assert_eq!(defect(&wide(opcode, &[0; 4])), Defect::NoWideForm, "{opcode}");
    }
}

#[test]
fn targets_are_relative_to_the_instruction() {
    let behind_a_nop = |branch: Vec<u8>| last(&code(NOP, &branch)).targets;
    assert_eq!(behind_a_nop(code(IFEQ, &[0xff, 0xff])), [0]);
    assert_eq!(behind_a_nop(code(GOTO_W, &[0, 1, 0, 0])), [65537]);
    assert_eq!(behind_a_nop(code(GOTO, &[0xff, 0xfe])), [u32::MAX]);
}

#[test]
fn switches_are_padded_at_every_alignment() {
    for bci in 0..8 {
        let targets = [bci + 10, bci + 20, bci + 30];
        let table = last(&switch(bci as usize, TABLESWITCH, &[30, -1, 0, 10, 20]));
        assert_eq!((table.keys, table.targets), (vec![-1, 0], targets.into()));
        let lookup = last(&switch(bci as usize, LOOKUPSWITCH, &[30, 2, -5, 10, 7, 20]));
        assert_eq!((lookup.keys, lookup.targets), (vec![-5, 7], targets.into()));
    }
}

#[test]
fn switches_at_the_limits_are_decoded() {
    assert_eq!(last(&switch(0, LOOKUPSWITCH, &[9, 0])).targets, [9]);
    assert_eq!(last(&switch(0, TABLESWITCH, &[9, i32::MAX, i32::MAX, 4])).keys, [i32::MAX]);
}

#[test]
fn malformed_switches_are_refused() {
    assert_eq!(defect(&switch(0, TABLESWITCH, &[0, 1, 0])), Defect::NegativeCaseCount);
    assert_eq!(defect(&switch(0, LOOKUPSWITCH, &[0, -1])), Defect::NegativeCaseCount);
    assert_eq!(defect(&switch(0, LOOKUPSWITCH, &[0, 2, 5, 0, 4, 0])), Defect::UnorderedKeys);
    assert_eq!(defect(&switch(0, LOOKUPSWITCH, &[0, 2, 5, 0, 5, 0])), Defect::UnorderedKeys);
    assert_eq!(defect(&switch(0, TABLESWITCH, &[0, i32::MIN, i32::MAX, 0])), Defect::Truncated);
    assert_eq!(defect(&switch(0, LOOKUPSWITCH, &[0, i32::MAX, 0, 0])), Defect::Truncated);
}

#[test]
fn every_proper_prefix_of_an_instruction_is_truncated() {
    let mut samples = vec![
        wide(ILOAD, &[0; 2]),
        wide(IINC, &[0; 4]),
        switch(0, TABLESWITCH, &[0, 1, 2, 0, 0]),
        switch(0, LOOKUPSWITCH, &[0, 1, 5, 0]),
    ];
    for opcode in (0..=u8::MAX).filter_map(Opcode::from_repr).filter(|&opcode| opcode != WIDE) {
        let mut bytes = code(opcode, &[0; 20]);
        let length = instructions(&bytes).next().unwrap().unwrap().next_bci;
        bytes.truncate(length as usize);
        samples.push(bytes);
    }
    for bytes in samples {
        assert_eq!(last(&bytes).bci, 0);
        for length in 1..bytes.len() {
            assert_eq!(decode(&bytes[..length]), Err(DecodeError { bci: 0, defect: Defect::Truncated }), "{bytes:?}");
        }
    }
}

#[test]
fn an_unknown_opcode_ends_the_instructions() {
    for byte in JSR_W as u8 + 1..=u8::MAX {
        let decoded: Vec<_> = instructions(&code(NOP, &[byte, NOP as u8])).collect();
        assert_eq!(decoded[1..], [Err(DecodeError { bci: 1, defect: Defect::UnknownOpcode(byte) })]);
        assert_eq!(defect(&code(WIDE, &[byte, 0, 0])), Defect::UnknownOpcode(byte));
    }
    assert_eq!(Defect::UnknownOpcode(250).to_string(), "there is no instruction 250");
}
