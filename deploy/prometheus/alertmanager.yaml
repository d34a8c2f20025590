# Who is told. Write your own mail server and addresses: docs/operations.md has the steps.
global:
  smtp_smarthost: smtp.example.org:587
  smtp_from: newswatch@example.org
  # smtp_auth_username: newswatch
  # smtp_auth_password: "…"

route:
  receiver: ticket
  group_by: [alertname]
  group_wait: 30s
  repeat_interval: 24h
  routes:
    - {matchers: [severity = page], receiver: page, repeat_interval: 1h}

receivers:
  # MailStuck pages when the appliance's mail server fails. Use another server above, or add a pager here.
  - name: page
    email_configs: [{to: on-call@example.org, send_resolved: true}]
  - name: ticket
    email_configs: [{to: engineering@example.org}]
