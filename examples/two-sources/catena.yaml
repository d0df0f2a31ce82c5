tables:
  maker: { key: [name], fields: { name: { type: text, match: ignore-case } } }
  computer:
    key: [serial]
    alternateKeys: [[hostname]]
    junk: [To be filled by O.E.M.]
    display: hostname
    # Device management sees the machine itself. Purchasing knows whom it was bought for.
    precedence: { sources: [mdm, purchasing], fields: { owner: [purchasing, mdm] } }
    fields:
      serial: text
      hostname: text
      model: text
      memory_gb: integer
      owner: text
      bought: date
      maker: { references: maker }

chains:
  computers:
    imports:
      mdm:
        source: { file: mdm.json, rows: devices }
        table: computer
        nativeKey: id
        absent: retire
        map:
          serial: { from: hardware.serial, ops: [serial] }
          hostname: { from: name, ops: [short-hostname] }
          model: hardware.model
          memory_gb: { from: hardware.memoryMb, ops: [{ scale: 1/1024 }, { round: 0 }] }
          owner: { from: lastUser, ops: [{ split: ['@', 1] }] }
      purchasing:
        after: mdm
        source: { file: purchasing.csv }
        table: computer
        filter: { Status: { not: cancelled } }
        map:
          serial: { from: Serial No., ops: [serial] }
          hostname: { from: Label, ops: [lowercase] }
          model: Article
          owner: Bought for
          bought: { from: Delivered, format: dd.MM.yyyy }
          maker: { from: Vendor, onMissing: create }
