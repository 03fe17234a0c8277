; Arithmetic that needs the processor or the VM's tables, and sinks for values.

@"value.StubRoutines::_crc_table_adr" = external hidden constant ptr

early i32 @vm.crc32_step(i32 %crc, i32 %byte) {
  %mixed = xor i32 %crc, %byte
  %index = and i32 %mixed, 255
  %table = load ptr, ptr @"value.StubRoutines::_crc_table_adr"
  %at = getelementptr i32, ptr %table, i32 %index
  %entry = load i32, ptr %at, !invariant.load !1
  %rest = lshr i32 %crc, 8
  %next = xor i32 %entry, %rest
  ret i32 %next
}

early i32 @vm.compress32(i32 %value, i32 %mask) {
  %result = call i32 @llvm.x86.bmi.pext.32(i32 %value, i32 %mask)
  ret i32 %result
}

early i64 @vm.compress64(i64 %value, i64 %mask) {
  %result = call i64 @llvm.x86.bmi.pext.64(i64 %value, i64 %mask)
  ret i64 %result
}

early i32 @vm.expand32(i32 %value, i32 %mask) {
  %result = call i32 @llvm.x86.bmi.pdep.32(i32 %value, i32 %mask)
  ret i32 %result
}

early i64 @vm.expand64(i64 %value, i64 %mask) {
  %result = call i64 @llvm.x86.bmi.pdep.64(i64 %value, i64 %mask)
  ret i64 %result
}

late void @vm.keep_integer(i64 %value) | memory(inaccessiblemem: readwrite) willreturn {
  call void asm sideeffect "", "r"(i64 %value)
  ret void
}

late void @vm.keep_float(float %value) | memory(inaccessiblemem: readwrite) willreturn {
  call void asm sideeffect "", "x"(float %value)
  ret void
}

late void @vm.keep_double(double %value) | memory(inaccessiblemem: readwrite) willreturn {
  call void asm sideeffect "", "x"(double %value)
  ret void
}

late void @vm.keep_reference(${ref} %value) | memory(inaccessiblemem: readwrite) willreturn {
  call void asm sideeffect "", "r"(${ref} %value)
  ret void
}

late void @keep_apart(i32 %number) | memory(inaccessiblemem: readwrite) willreturn {
  ret void
}

; The processor makes a signalling NaN quiet, and LLVM would skip that in a round trip.
early float @vm.from_half(i32 %short) {
  %bits = trunc i32 %short to i16
  %size = and i16 %bits, 32767
  %is.nan = icmp ugt i16 %size, 31744
  %quiet = select i1 %is.nan, i16 512, i16 0
  %safe = or i16 %bits, %quiet
  %half = bitcast i16 %safe to half
  %float = fpext half %half to float
  ret float %float
}

early i32 @vm.to_half(float %float) {
  %half = fptrunc float %float to half
  %bits = bitcast half %half to i16
  %short = sext i16 %bits to i32
  ret i32 %short
}
