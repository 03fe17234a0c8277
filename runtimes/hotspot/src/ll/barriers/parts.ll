; What the collectors' files have in common. Each of those defines these helpers, itself or by a macro from here.
;
; load(at)                    a strong reference in the heap
; load_handle(handle)         one in a handle of the VM's
; peek.STRENGTH(at)           a `weak` or `phantom` referent, or null if it is dead; it must not reach a safepoint
; load.STRENGTH(at)           the same, and it stays alive
; write(at, value)            a store with no barrier, into an object allocated since the last safepoint
; before_store(at)            what goes around `write` in any other store
; after_store(at, value)
; before_clear(at)            what goes before `write` when a referent is cleared
; swap(at, value)             the atomic operations, with all but `after_store`
; swap_if(at, expected, value)
; can_copy_bits()             whether references can be copied into a new object as numbers, until the next safepoint
; needs_no_barriers(object)   whether they can be copied so into this object too
; can_clone_bits(object, size)  whether this instance's own references can be copied so into a new object

; For a collector that moves objects and clears referents only at safepoints.
macro no_load_barriers()
late ${ref} @load(${ref} %at) | memory(argmem: read) willreturn {
  %value = call ${ref} @read_bits(${ref} %at)
  ret ${ref} %value
}

late ${ref} @load_handle(ptr %handle) | willreturn {
  %value = load ${ref}, ptr %handle
  ret ${ref} %value
}

expand plain_peek(strength=weak)
expand plain_peek(strength=phantom)

late void @before_swap(${ref} %at) | willreturn {
  ret void
}

late i1 @can_copy_bits() | willreturn {
  ret i1 true
}
end

macro plain_peek(strength)
late ${ref} @peek.${strength}(${ref} %at) | willreturn {
  %value = call ${ref} @read_bits(${ref} %at)
  ret ${ref} %value
}
end

; For a collector whose references are addresses, compressed or not. It defines `keep_alive(value)` and
; `before_swap(at)`, which makes equal references have equal bits.
macro uncoloured_references()
late void @write(${ref} %at, ${ref} readnone %value) | memory(argmem: readwrite) willreturn {
  call void @write_bits(${ref} %at, ${ref} %value)
  ret void
}

late void @before_clear(${ref} %at) | willreturn {
  ret void
}

late i1 @can_clone_bits(${ref} %object, i64 %size) | willreturn {
  %can_copy = call i1 @can_copy_bits()
  ret i1 %can_copy
}

expand load_and_keep_alive(strength=weak)
expand load_and_keep_alive(strength=phantom)

; What these find was either overwritten or may be a referent, so marking must hear of it in both cases.
late ${ref} @swap_if(${ref} %at, ${ref} %expected, ${ref} %value) | willreturn {
  call void @before_swap(${ref} %at)
  %found = call ${ref} @swap_bits_if(${ref} %at, ${ref} %expected, ${ref} %value)
  call void @keep_alive(${ref} %found)
  ret ${ref} %found
}

late ${ref} @swap(${ref} %at, ${ref} %value) | willreturn {
  call void @before_swap(${ref} %at)
  %found = call ${ref} @swap_bits(${ref} %at, ${ref} %value)
  call void @keep_alive(${ref} %found)
  ret ${ref} %found
}
end

macro load_and_keep_alive(strength)
late ${ref} @load.${strength}(${ref} %at) | willreturn {
  %value = call ${ref} @peek.${strength}(${ref} %at)
  fence acquire
  call void @keep_alive(${ref} %value)
  ret ${ref} %value
}
end

; For a collector that marks what was alive when it began, and so must hear of each overwritten reference. It defines
; `is_marking()`. The logging is in a stub, which keeps the general registers.
macro snapshot_marking()
declare hidden preserve_mostcc void @"call.lanner::log_reference"(${ref}) nounwind cold

late void @keep_alive(${ref} %value) | willreturn {
  %marking = call i1 @is_marking()
  br i1 %marking, label %log, label %done, !prof !0
log:
  call preserve_mostcc void @"call.lanner::log_reference"(${ref} %value)
  br label %done
done:
  ret void
}

late void @before_store(${ref} %at) | willreturn {
  %marking = call i1 @is_marking()
  br i1 %marking, label %log, label %done, !prof !0
log:
  %old = call ${ref} @read_bits(${ref} %at)
  call preserve_mostcc void @"call.lanner::log_reference"(${ref} %old)
  br label %done
done:
  ret void
}
end

; For a collector whose card table stays in one place.
macro fixed_card_table()
@"value.CompilerToVM::Data::cardtable_start_address" = external hidden constant ptr

late ptr @card(${ref} %at) | memory(none) {
  %address = ptrtoint ${ref} %at to i64
  %index = lshr i64 %address, ${card_shift}
  %table = load ptr, ptr @"value.CompilerToVM::Data::cardtable_start_address"
  %card = getelementptr i8, ptr %table, i64 %index
  ret ptr %card
}
end
