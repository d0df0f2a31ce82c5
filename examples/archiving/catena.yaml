# Closed tickets leave the live tables with their comments, and keep their links.
tables:
  person:
    key: [login]
    fields: { login: text, name: text }
  ticket:
    key: [number]
    display: number
    fields: { number: text, state: text, owner: { references: person } }
  comment:
    key: [ticket, position]
    fields: { ticket: { references: ticket }, position: integer, note: text }
  alert:
    key: [name]
    fields: { name: text, ticket: { references: ticket } }

chains:
  helpdesk:
    imports:
      people: { source: { file: people.csv }, table: person }
      tickets: { after: people, source: { file: tickets.csv }, table: ticket }
      comments: { after: tickets, source: { file: comments.csv }, table: comment }
      alerts: { after: tickets, source: { file: alerts.csv }, table: alert }

archive:
  closed-tickets:
    table: ticket
    where: state = 'closed'
    related: { comment.ticket: archive, alert.ticket: clear }
    references: display # change to retain, the default, to see the migration
    schedule: { cron: '0 3 * * *' }
    destroyAfter: 2555d
