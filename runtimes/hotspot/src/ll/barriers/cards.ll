; Serial and Parallel: a store dirties its card.

expand no_load_barriers()
expand uncoloured_references()
expand fixed_card_table()

late void @keep_alive(${ref} %value) | willreturn {
  ret void
}

late void @before_store(${ref} %at) | willreturn {
  ret void
}

late void @after_store(${ref} %at, ${ref} %value) | willreturn {
  %card = call ptr @card(${ref} %at)
  store volatile i8 ${dirty_card}, ptr %card
  ret void
}

late i1 @needs_no_barriers(${ref} %object) | willreturn {
  ret i1 false
}
