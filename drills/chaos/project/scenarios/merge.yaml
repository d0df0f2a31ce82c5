# Two sources that disagree, over three nights: alternate keys, precedence, created targets, and records that leave.
tables:
  merge_maker: { key: [name], fields: { name: text } }
  merge_computer:
    key: [serial]
    alternateKeys: [[uuid]]
    precedence: { sources: [mdm, shop], fields: { owner: [shop, mdm] } }
    fields: { serial: text, uuid: text, model: text, owner: text, maker: { references: merge_maker } }

chains:
  merge:
    imports:
      shop: &computers
        source: { file: shop.csv }
        table: merge_computer
        map: { maker: { onMissing: create } }
        absent: retire
        maxAbsent: 100%
        batchSize: 20
      mdm:
        <<: *computers
        after: shop
        source: { file: mdm.csv }
        absent: delete
