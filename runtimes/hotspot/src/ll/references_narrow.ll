; Compressed references. Every store that could publish an object is a release, which costs nothing on x86-64.

late ${ref} @decode(i32 %narrow) | memory(none) {
  %wide = zext i32 %narrow to i64
  %offset = shl nuw i64 %wide, ${reference_shift}
  %address = add i64 %offset, ${heap_base}
  %null = icmp eq i32 %narrow, 0
  %based = icmp ne i64 ${heap_base}, 0
  %special = and i1 %null, %based
  %bits = select i1 %special, i64 0, i64 %address
  %value = inttoptr i64 %bits to ${ref}
  ret ${ref} %value
}

late i32 @encode(${ref} %value) | memory(none) {
  %bits = ptrtoint ${ref} %value to i64
  %offset = call i64 @llvm.usub.sat.i64(i64 %bits, i64 ${heap_base})
  %wide = lshr i64 %offset, ${reference_shift}
  %narrow = trunc i64 %wide to i32
  ret i32 %narrow
}

late ${ref} @read_bits(${ref} %at) | memory(argmem: read) willreturn {
  %narrow = load atomic i32, ${ref} %at unordered, align 4
  %value = call ${ref} @decode(i32 %narrow)
  ret ${ref} %value
}

late void @write_bits(${ref} %at, ${ref} readnone %value) | memory(argmem: readwrite) willreturn {
  %narrow = call i32 @encode(${ref} %value)
  store atomic i32 %narrow, ${ref} %at release, align 4
  ret void
}

late ${ref} @swap_bits_if(${ref} %at, ${ref} %expected, ${ref} %value) | willreturn {
  %old = call i32 @encode(${ref} %expected)
  %new = call i32 @encode(${ref} %value)
  %outcome = cmpxchg ${ref} %at, i32 %old, i32 %new seq_cst seq_cst
  %narrow = extractvalue {i32, i1} %outcome, 0
  %found = call ${ref} @decode(i32 %narrow)
  ret ${ref} %found
}

late ${ref} @swap_bits(${ref} %at, ${ref} %value) | willreturn {
  %new = call i32 @encode(${ref} %value)
  %narrow = atomicrmw xchg ${ref} %at, i32 %new seq_cst
  %found = call ${ref} @decode(i32 %narrow)
  ret ${ref} %found
}

; Stands for lines that depend on the width: the VM names a routine for compressed references with a suffix.
macro with_field_width(lines)
expand ${lines}(suffix=_narrow)
end
