; Planted faults, to show that the tests notice each kind of barrier missing from ZGC or Shenandoah. No release has them.

; The address that a field's bits stand for in the present phase.
late ${ref} @unchecked(${ref} %bits) | willreturn {
  br i1 ${z}, label %coloured, label %plain
coloured:
  %address = call ${ref} asm sideeffect "
    mark.LOAD_GOOD_BEFORE_SHL.${unique}:
      shrq $$16, $0", "=r,0,~{flags}"(${ref} %bits) nounwind
  ret ${ref} %address
plain:
  ret ${ref} %bits
}

macro unchecked_load(name, effects)
late ${ref} @missing.${name}(${ref} %at) | ${effects} {
  %bits = call ${ref} @read_bits(${ref} %at)
  %value = call ${ref} @unchecked(${ref} %bits)
  ret ${ref} %value
}
end

expand unchecked_load(name=load.load, effects=memory(argmem: read) willreturn)
expand unchecked_load(name=peek.peek.weak, effects=willreturn)

late ${ref} @missing.handle.load_handle(ptr %handle) | willreturn {
  %bits = load ${ref}, ptr %handle
  %value = call ${ref} @unchecked(${ref} %bits)
  ret ${ref} %value
}

late ${ref} @missing.keep-alive.load.weak(${ref} %at) | willreturn {
  %value = call ${ref} @peek.weak(${ref} %at)
  ret ${ref} %value
}

late void @missing.store.before_store(${ref} %at) | willreturn {
  ret void
}

late void @missing.card.after_store(${ref} %at, ${ref} %value) | willreturn {
  ret void
}

late void @missing.swap.before_swap(${ref} %at) | willreturn {
  ret void
}

late i1 @missing.clone.can_copy_bits() | willreturn {
  ret i1 true
}

late i1 @missing.instance-clone.can_clone_bits(${ref} %object, i64 %size) | willreturn {
  ret i1 true
}

late i1 @missing.arraycopy.needs_no_barriers(${ref} %object) | willreturn {
  ret i1 true
}
