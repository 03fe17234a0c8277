; Shenandoah moves objects while the program runs. A load that finds an object's old copy gets the new one, and heals
; the field, so registers hold only new copies. Stores are as G1's while it marks. With generations, they dirty a card.
; The thread's copy of the phase changes only at a safepoint.

expand uncoloured_references()
expand snapshot_marking()
expand with_field_width(lines=shenandoah_loads)

late i1 @is_in_phase(i8 %phases) | willreturn {
  %at = call ptr @thread(i64 ${shenandoah_phase})
  %phase = load i8, ptr %at
  %common = and i8 %phase, %phases
  %is_in = icmp ne i8 %common, 0
  ret i1 %is_in
}

late i1 @is_marking() | willreturn {
  %marking = call i1 @is_in_phase(i8 ${shenandoah_marking})
  ret i1 %marking
}

; Defines `%current` from `%stored`, which was read at `%at`. Loads are so many that the slow path is assembly behind the
; method, for which LLVM needs neither blocks nor registers. The table says which regions are being emptied.
macro newest_copy(pointer, stub)
  %current = call ${ref} asm sideeffect "
      testb $$${shenandoah_moving}, ${shenandoah_phase}(%r15)
      jnz .Lslow${unique}
    .Ldone${unique}:
    .subsection 1
    .Lslow${unique}:
      movq $0, %r14
      shrq $$${shenandoah_region_shift}, %r14
      addq \22value.CompilerToVM::Data::shenandoah_in_cset_fast_test_addr\22(%rip), %r14
      cmpb $$0, (%r14)
      je .Ldone${unique}
      leaq $2, %r14
      pushq $0
      call \22call.lanner::${stub}\22
      popq $0
      jmp .Ldone${unique}
    .subsection 0", "=r,0,*m,~{flags}"(${ref} %stored, ${pointer} elementtype(i8) %at) nounwind
end

macro shenandoah_loads(suffix)
late ${ref} @load(${ref} %at) | memory(argmem: read) willreturn {
  %stored = call ${ref} @read_bits(${ref} %at)
  expand newest_copy(pointer=${ref}, stub=newest_copy${suffix})
  ret ${ref} %current
}

expand shenandoah_peek(strength=weak)
expand shenandoah_peek(strength=phantom)
end

late ${ref} @load_handle(ptr %at) | willreturn {
  %stored = load atomic ${ref}, ptr %at unordered, align 8
  expand newest_copy(pointer=ptr, stub=newest_copy)
  ret ${ref} %current
}

; While referents are being cleared, only the VM knows whether this one is dead.
macro shenandoah_peek(strength, suffix)
declare hidden ${ref} @"call.ShenandoahRuntime::load_reference_barrier_${strength}${suffix}"(${ref}, ${ref}) nounwind cold

late ${ref} @peek.${strength}(${ref} %at) | willreturn {
  %clearing = call i1 @is_in_phase(i8 ${shenandoah_clearing})
  br i1 %clearing, label %ask, label %alive, !prof !0
ask:
  %stored = call ${ref} @read_bits(${ref} %at)
  %answer = call ${ref} @"call.ShenandoahRuntime::load_reference_barrier_${strength}${suffix}"(${ref} %stored, ${ref} %at)
  ret ${ref} %answer
alive:
  %value = call ${ref} @load(${ref} %at)
  ret ${ref} %value
}
end

; Nobody stores an old copy, so a healed field stays healed.
late void @before_swap(${ref} %at) | willreturn {
  %moving = call i1 @is_in_phase(i8 ${shenandoah_moving})
  br i1 %moving, label %heal, label %done, !prof !0
heal:
  call ${ref} @load(${ref} %at)
  br label %done
done:
  ret void
}

late void @after_store(${ref} %at, ${ref} %value) | willreturn {
  br i1 ${shenandoah_has_cards}, label %dirty, label %done
dirty:
  %table.at = call ptr @thread(i64 ${shenandoah_card_table})
  %table = load ptr, ptr %table.at
  %address = ptrtoint ${ref} %at to i64
  %index = lshr i64 %address, ${card_shift}
  %card = getelementptr i8, ptr %table, i64 %index
  store volatile i8 ${dirty_card}, ptr %card
  br label %done
done:
  ret void
}

late i1 @can_copy_bits() | willreturn {
  %moving = call i1 @is_in_phase(i8 ${shenandoah_moving})
  %still = xor i1 %moving, true
  ret i1 %still
}

late i1 @needs_no_barriers(${ref} %object) | willreturn {
  %busy = call i1 @is_in_phase(i8 ${shenandoah_moving + shenandoah_marking})
  %watched = or i1 %busy, ${shenandoah_has_cards}
  %unwatched = xor i1 %watched, true
  ret i1 %unwatched
}
