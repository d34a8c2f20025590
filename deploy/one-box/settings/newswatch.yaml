# Every setting is in docs/settings.md.
data: /data

web:
  url: https://news.example.org
  proxy: 127.0.0.1
  # zone: Europe/Lisbon

# mail: {host: smtp.example.org, user: newswatch, password: "…", sender: news@example.org}

# channels:
#   rtp1: {source: "udp://239.0.0.1:1234", language: pt}
