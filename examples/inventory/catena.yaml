# An invented IT inventory: four CSV files from data/, loaded each night in the order that their references need.

# Each table becomes an ordinary PostgreSQL table. Try: catena sql "select * from computer"
tables:
  location:
    key: [code] # a row with a known key updates its record, so a file may be imported any number of times
    fields:
      code: text
      name: { type: text, required: true }
      kind: { choices: [region, site, room] }
      parent: { references: location } # a row may come before its parent in the file

  person:
    key: [account]
    fields:
      account: { type: text, match: ignore-case } # HELPDESK-01 finds helpdesk-01
      role: text
      active: boolean
      started_on: date
      location: { references: location }
      manager: { references: person, onDelete: clear }

  computer:
    key: [serial]
    fields:
      serial: text
      hostname: { type: text, required: true }
      kind: { choices: [laptop, desktop, server] }
      memory_gb: integer
      price: decimal
      warranty_ends: date
      last_seen: { type: timestamp, timezone: Europe/Berlin } # the zone of times that name none
      location: { references: location }
      owner: { references: person, onDelete: clear }

  software:
    key: [computer, name] # a compound key, one part of which is a reference
    fields:
      computer: { references: computer, onDelete: cascade }
      name: text
      version: text
      licensed: boolean

  # No file feeds this one: the post-import script keeps it.
  software_usage:
    key: [name]
    fields: { name: text, installs: integer, unlicensed: integer }

chains:
  inventory:
    # Schedules run under `catena dev` and on a cluster. `catena run inventory` starts a run now.
    schedule: { cron: '0 2 * * *', timezone: Europe/Berlin }
    imports:
      locations:
        source: { file: locations.csv }
        table: location # fields fill from columns of the same name

      people:
        after: locations # starts only once its parent has completed
        source: { file: people.csv }
        table: person
        map: { manager: reports_to } # field: column; a reference is looked up by its target's key

      computers:
        after: [locations, people] # waits for both
        source: { file: computers.csv }
        table: computer
        maxRejected: 10% # more bad rows than this fail the import, and hold back those after it
        map:
          serial: Serial Number
          warranty_ends: { format: dd.MM.yyyy }
          owner: { from: Assigned To, blank: keep } # an empty cell leaves the owner as it is

      software:
        after: computers
        source: { file: software.csv }
        table: software
        map:
          computer: { by: { hostname: host } } # looked up by a field other than the key
        # Runs in a process of its own. If its worker dies, the run stalls until `catena resume`.
        postImport: { script: scripts/count-software.ts, timeout: 1m, memory: 256MB }
