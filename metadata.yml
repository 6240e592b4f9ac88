# What Datasette shows of a knownfix database. Change the title and the description to
# your community's; site.md and hosting.md in docs/reference say what else can be set here.
title: knownfix
description: >-
  Somebody has probably met it before. Search forum topics, issues and mailing lists
  for the post that fixed it, and see the evidence that it worked.

databases:
  # The plugin applies this section to the database under any file name.
  knownfix:
    title: Browse the data
    description: >-
      Threads and their posts as they were read, and the errors and fixes found in them.
      Each table can be filtered, and exported as JSON or CSV.
    tables:
      threads:
        title: Threads
        description: >-
          Forum topics, issues, discussions and mail threads, newest first.
          The search here reads titles; “Find a fix” reads the posts too.
        label_column: title
        sort_desc: created_at
        facets: [source_id, category, state, {tag: tags}]
        facet_size: 8
        size: 50
      signatures:
        title: Signatures
        description: >-
          Each distinct error, with what differs between machines masked, most reported first.
        label_column: signature
        sort_desc: thread_count
        facets: [kind]
        size: 50
        columns:
          generic: Unrelated problems print this line too
          fixed_count: How many of its threads have a known fix for it
          family: The signature with its names and numbers masked too
      errors:
        title: Errors
        description: Each error of each thread, where it first appears, newest first.
        label_column: line
        sort_desc: created_at
        facets: [source_id, kind]
        size: 50
        columns:
          consequence: It only follows from another error
      fixes:
        title: Fixes
        description: >-
          The quoted words that answer a thread, newest first. Only those marked as known are fixes.
        label_column: evidence
        sort_desc: created_at
        facets: [source_id, evidence, known]
        size: 50
        columns:
          confidence: From 0 to 1, how likely it is to be the fix
          known: Somebody vouches for it, and nobody says that it fails
          weak: A poor guess, which no page shows
          fixed_in: The first release that has it
          via: The other thread that it comes from, if it does
      posts:
        title: Posts
        description: The start of each message. Its number opens the whole of it in its thread.
        # Any other order would have to read every post.
        sortable_columns: [id, thread_id]
        size: 50
      sources:
        title: Sources
        description: The forums, repositories and mailing lists that the threads come from.
        label_column: name
        sort: name
      duplicates:
        title: Duplicates
        description: Each duplicate thread, with the original at the end of its chain.
        sort_desc: created_at
        size: 50
      thread_versions:
        title: Versions
        description: The versions that each thread's asker had.
        facets: [name]
        size: 50
      links:
        title: Links
        description: The pull requests and commits that closed issues, and marked duplicates.
        label_column: title
        facets: [kind]
        size: 50
