; Array copying, by the VM's own routines. They never tear an element, and handle overlap and barriers.

declare hidden preserve_nonecc i32 @"call.StubRoutines::_generic_arraycopy"(i64, i64, i64, i64, ref, i32, ref, i32, i32) nounwind

; This routine needs the heap base in r12, which is this convention's first argument.
late i1 @vm.try_copy(ref %source, i32 %from, ref %destination, i32 %to, i32 %count) | willreturn {
  %left = call preserve_nonecc i32 @"call.StubRoutines::_generic_arraycopy"(i64 ${heap_base}, i64 poison, i64 poison, i64 poison, ref %source, i32 %from, ref %destination, i32 %to, i32 %count)
  %done = icmp eq i32 %left, 0
  ret i1 %done
}
