# Every setting is in docs/settings.md. Check a change with: newswatchctl config check
data: /var/lib/newswatch

web:
  listen: "127.0.0.1:8080"
  # url: https://news.example.org
  # proxy: 127.0.0.1
  # zone: Europe/Lisbon

# mail: {host: smtp.example.org, user: newswatch, password: "…", sender: news@example.org}
# database: postgresql:///newswatch
# broker: rediss://:PASSWORD@10.0.0.1:6379/0?ssl_ca_certs=/etc/newswatch/broker.crt

# channels:
#   rtp1: {source: "udp://239.0.0.1:1234", language: pt}
