# For `promtool test rules`. `a` is a box, and `hub` is a dashboard. Each series has one sample a minute.
rule_files: [../../deploy/prometheus/rules.yml]
tests:
  - name: what is down
    interval: 1m
    input_series:
      - {series: 'up{job="trackswitch", instance="b"}', values: 1 0x9}
      - {series: 'up{job="trackswitch", instance="a"}', values: 1 1 1 1 0 1x5}
      - {series: 'up{job="other", instance="c"}', values: 0x10}
      - {series: 'trackswitch_camera_up{instance="a", camera="door"}', values: 1 0x9}
      - {series: 'trackswitch_camera_up{instance="a", camera="blip"}', values: 1 1 1 1 0 1x5}
      - {series: 'trackswitch_camera_up{instance="a", camera="file"}', values: 0x10}
      - {series: 'trackswitch_camera_state{instance="a", camera="file", state="ended"}', values: 1x10}
      - {series: 'trackswitch_box_up{instance="hub", host="dead"}', values: 1 0x9}
      - {series: 'trackswitch_box_up{instance="hub", host="shop"}', values: 1x10}
      - {series: 'trackswitch_camera_up{instance="hub", host="dead", camera="door"}', values: 1 0x9}
      - {series: 'trackswitch_camera_up{instance="hub", host="shop", camera="till"}', values: 1 0x9}
    alert_rule_test:
      - eval_time: 4m
        alertname: TrackswitchUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, job: trackswitch, instance: b}
            exp_annotations: {summary: "Prometheus cannot reach b. Check its power, its network and its service."}
      - eval_time: 4m
        alertname: TrackswitchBoxSilent
        exp_alerts:
          - exp_labels: {severity: critical, instance: hub, host: dead}
            exp_annotations: {summary: "Box dead has stopped reporting. Check its power, its network and its daemon."}
      - eval_time: 4m
        alertname: TrackswitchCameraDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, camera: door}
            exp_annotations: {summary: Camera door on a is not being tracked.}
          - exp_labels: {severity: critical, instance: hub, host: shop, camera: till}
            exp_annotations: {summary: Camera till on shop is not being tracked.}

  - name: what is up and not well
    interval: 1m
    input_series:
      - {series: 'trackswitch_alarm_active{instance="a", camera="door", alarm="GlobalSceneChange"}', values: 1x30}
      - {series: 'trackswitch_alarm_active{instance="a", camera="lost", alarm="SignalLoss"}', values: 1x30}
      - {series: 'trackswitch_camera_up{instance="a", camera="door"}', values: 1x30}
      - {series: 'trackswitch_camera_up{instance="a", camera="yard"}', values: 1x30}
      - {series: 'trackswitch_camera_up{instance="a", camera="lost"}', values: 0x30}
      - {series: 'trackswitch_camera_reliable{instance="a", camera="door"}', values: 0x30}
      - {series: 'trackswitch_camera_reliable{instance="a", camera="yard"}', values: 1x25 0x5}
      - {series: 'trackswitch_camera_reliable{instance="a", camera="lost"}', values: 0x30}
      - {series: 'trackswitch_camera_fps{instance="a", camera="door"}', values: 15x30}
      - {series: 'trackswitch_camera_fps{instance="a", camera="yard"}', values: 10x30}
      - {series: 'trackswitch_frames_dropped_total{instance="a", camera="door"}', values: 0+6x30}
      - {series: 'trackswitch_frames_dropped_total{instance="a", camera="yard"}', values: 0+300x30}
      - {series: 'trackswitch_history_up{instance="a"}', values: 0x30}
      - {series: 'trackswitch_history_up{instance="hub"}', values: 1x30}
      - {series: 'trackswitch_history_damaged{instance="a"}', values: 0x28 1 1}
      - {series: 'trackswitch_destination_up{instance="a", destination="guard"}', values: 0x30}
      - {series: 'trackswitch_destination_up{instance="a", destination="mqtt"}', values: 1x25 0x5}
    alert_rule_test:
      - eval_time: 30m
        alertname: TrackswitchPictureAlarm
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, camera: door, alarm: GlobalSceneChange}
            exp_annotations: {summary: Camera door on a has GlobalSceneChange.}
      - eval_time: 30m
        alertname: TrackswitchTracksUnreliable
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, camera: door}
            exp_annotations: {summary: Counts from door on a cannot be trusted.}
      - eval_time: 30m
        alertname: TrackswitchOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, camera: yard}
            exp_annotations: {summary: a cannot keep up with camera yard.}
      - eval_time: 30m
        alertname: TrackswitchHistoryFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a cannot store events. Check its disk.}
      - {eval_time: 20m, alertname: TrackswitchHistoryDamaged, exp_alerts: []}
      - eval_time: 30m
        alertname: TrackswitchHistoryDamaged
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a set a damaged history aside. Check its disk.}
      - eval_time: 30m
        alertname: TrackswitchDestinationDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, destination: guard}
            exp_annotations: {summary: Alerts from a do not reach guard.}
