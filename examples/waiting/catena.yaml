# Two ways for a post-import script to wait without holding a worker.
tables:
  price:
    key: [sku]
    fields: { sku: text, amount: decimal }
  journal:
    fields: { entry: text }
  approval:
    fields: { run: text }

chains:
  split:
    imports:
      prices:
        source: { file: prices.csv }
        table: price
        postImport: scripts/announce-then-publish.ts

  poll:
    imports:
      prices:
        source: { file: prices.csv }
        table: price
        # With no approval by the deadline, the run stalls as callback_overdue.
        postImport: { script: scripts/poll-until-approved.ts, deadline: 1h }

events:
  prices.approved:
    actions:
      - script: scripts/approve.ts
        condition: event.parm1 !== null # the run that is approved
