# Every night, between 22:00 and 06:00 in Berlin, through summer time too. It is booked as late as it fits.
kind: Reservation
name: nightly
user: ana
queue: root.data
arrival: 2026-01-01T22:00:00+01:00
deadline: 2026-01-02T06:00:00+01:00
every: 24h
timeZone: Europe/Berlin
order: sequence
stages:
  - {resources: {cpu: 1, memory: 2Gi}, count: 24, duration: 2h}
  - {resources: {cpu: 4, memory: 8Gi}, count: 4, gang: 4, duration: 1h}
  - {resources: {cpu: 1, memory: 1Gi}, duration: 30m}
