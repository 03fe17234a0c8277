; A store under a condition, with no branch. One that is not wanted goes to the free stack below the frame.

; A virtual thread's frame moves, so the spare address is computed afresh each time.
macro store_if(bits, operand, cast)
late void @vm.store_if${bits}(${ref} %array, i64 %offset, ${operand} %value, i1 %is_wanted) | memory(argmem: write, inaccessiblemem: read) willreturn {
  %rsp = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
  %top = inttoptr i64 %rsp to ptr
  %spare = getelementptr i8, ptr %top, i64 -8
  %element = getelementptr i8, ${ref} %array, i64 %offset
  %address = addrspacecast ${ref} %element to ptr
  %target = select i1 %is_wanted, ptr %address, ptr %spare, !unpredictable !1
  %stored = ${cast} ${operand} %value to i${bits}
  store volatile i${bits} %stored, ptr %target
  ret void
}
end

expand store_if(bits=8, operand=i32, cast=trunc)
expand store_if(bits=16, operand=i32, cast=trunc)
expand store_if(bits=32, operand=i32, cast=bitcast)
expand store_if(bits=64, operand=i64, cast=bitcast)
