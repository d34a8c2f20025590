# The image's settings, until others are mounted at /etc/newswatch. Channels can be added on the site.
data: /data
web: {listen: "0.0.0.0:8080"}
