; G1: while marking, log each overwritten reference; after a store between regions, log its card unless it is young.

expand no_load_barriers()
expand uncoloured_references()
expand snapshot_marking()
expand fixed_card_table()

declare hidden preserve_mostcc void @"call.lanner::log_card"(ptr) nounwind cold

late i1 @is_marking() | willreturn {
  %at = call ptr @thread(i64 ${marking_active})
  %active = load i8, ptr %at
  %marking = icmp ne i8 %active, 0
  ret i1 %marking
}

late void @after_store(${ref} %at, ${ref} %value) | willreturn {
  %null = icmp eq ${ref} %value, null
  br i1 %null, label %done, label %regions
regions:
  %address = ptrtoint ${ref} %at to i64
  %target = ptrtoint ${ref} %value to i64
  %difference = xor i64 %address, %target
  %apart = lshr i64 %difference, ${region_shift}
  %same = icmp eq i64 %apart, 0
  br i1 %same, label %done, label %generation
generation:
  %card = call ptr @card(${ref} %at)
  %state = load volatile i8, ptr %card
  %old = icmp ne i8 %state, ${young_card}
  br i1 %old, label %log, label %done, !prof !0
log:
  call preserve_mostcc void @"call.lanner::log_card"(ptr %card)
  br label %done
done:
  ret void
}

late i1 @needs_no_barriers(${ref} %object) | willreturn {
  %marking = call i1 @is_marking()
  %card = call ptr @card(${ref} %object)
  %state = load volatile i8, ptr %card
  %young = icmp eq i8 %state, ${young_card}
  %result = select i1 %marking, i1 false, i1 %young
  ret i1 %result
}
