# Alert rules for boxes, for dashboards, or for both. See docs/alerts.md.
# They expect scrape jobs whose names begin with "trackswitch".
groups:
  - name: trackswitch
    rules:
      - alert: TrackswitchUnreachable
        expr: up{job=~"trackswitch.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot reach {{ $labels.instance }}. Check its power, its network and its service."

      - alert: TrackswitchBoxSilent
        expr: trackswitch_box_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Box {{ $labels.host }} has stopped reporting. Check its power, its network and its daemon."

      # A silent box is one alert, and a file that has ended is none.
      - alert: TrackswitchCameraDown
        expr: >
          trackswitch_camera_up == 0
          unless on (instance, host) trackswitch_box_up == 0
          unless on (instance, host, camera) trackswitch_camera_state{state="ended", reason=""}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Camera {{ $labels.camera }} on {{ or $labels.host $labels.instance }} is not being tracked."

      - alert: TrackswitchPictureAlarm
        expr: trackswitch_alarm_active{alarm!~"SignalLoss|ImageTooNoisy|TrackingUnreliable"} == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Camera {{ $labels.camera }} on {{ or $labels.host $labels.instance }} has {{ $labels.alarm }}."

      - alert: TrackswitchTracksUnreliable
        expr: avg_over_time(trackswitch_camera_reliable[15m]) < 0.5 and min_over_time(trackswitch_camera_up[15m]) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Counts from {{ $labels.camera }} on {{ or $labels.host $labels.instance }} cannot be trusted."

      - alert: TrackswitchOverloaded
        expr: rate(trackswitch_frames_dropped_total[5m]) > 0.1 * trackswitch_camera_fps and trackswitch_camera_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.host $labels.instance }} cannot keep up with camera {{ $labels.camera }}."

      - alert: TrackswitchHistoryFailing
        expr: trackswitch_history_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot store events. Check its disk."

      - alert: TrackswitchHistoryDamaged
        expr: trackswitch_history_damaged == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} set a damaged history aside. Check its disk."

      - alert: TrackswitchDestinationDown
        expr: trackswitch_destination_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Alerts from {{ $labels.instance }} do not reach {{ $labels.destination }}."
