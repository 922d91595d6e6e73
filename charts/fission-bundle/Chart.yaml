apiVersion: v2
name: fission-bundle
description: Serverless functions on Kubernetes, with Fission's resources and commands
type: application
version: 0.1.0
appVersion: dev
